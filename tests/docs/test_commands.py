"""The manual's commands work, and print what it shows."""

import re
import shlex

import pytest
import typer

from railwright.cli.main import app
from tests.docs.pages import PAGES, Directive, blocks, matches, name_of, parse
from tests.docs.terminal import Terminal

COMMAND_LINE = typer.main.get_command(app)
SHARING = [page for page in PAGES if Directive("demo", "shared") in parse(page.read_text())]
ALONE = [page for page in PAGES if blocks(page, "console", "python") and page not in SHARING]


@pytest.mark.parametrize("page", ALONE, ids=name_of)
def test_a_page_can_be_followed(page, tmp_path):
    with Terminal(tmp_path) as terminal:
        terminal.follow(parse(page.read_text()))


def test_the_pages_that_share_a_demo_can_be_followed(tmp_path):
    with Terminal(tmp_path) as terminal:
        for page in SHARING:
            terminal.follow(parse(page.read_text()))


def invocations(script):
    """Yields the arguments of each `railwright` command in a shell script."""
    start = r"(?:^|[|&;(]|\bsudo|\bkubectl) *(?:\w+=\S+ +)*(?:\S*bin/)?railwright "
    for line in re.findall(rf"{start}([^|&;<>)\n]*)", script.replace("\\\n", ""), re.MULTILINE):
        yield shlex.split(line, comments=True)


def check_usage(arguments, command=COMMAND_LINE):
    """Checks the names of the command and its options, and converts no value."""
    if hasattr(command, "commands") and not arguments[0].startswith("-"):
        assert arguments[0] in command.commands, f"No such command: {arguments[0]}"
        return check_usage(arguments[1:], command.commands[arguments[0]])
    parser = command.make_parser(command.context_class(command))
    _, left_over, _ = parser.parse_args([*arguments])
    assert not left_over, f"Unexpected arguments: {left_over}"
    return None


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=name_of)
def test_commands_that_cannot_run_here_are_still_valid(page):
    for block in blocks(page, "sh"):
        for arguments in invocations(block.code):
            check_usage(arguments)


@pytest.mark.parametrize(
    ("script", "error"),
    [
        ("railwright aply -f fabric", "No such command"),
        ("sudo railwright host apply \\\n  --nodes n0", "No such option"),
        ("cat log | .venv/bin/railwright validate fabric  # A comment", "Unexpected arguments"),
    ],
)
def test_a_wrong_command_is_noticed(script, error):
    (arguments,) = invocations(script)
    with pytest.raises(Exception, match=error):
        check_usage(arguments)


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ("one two\nthree", True),
        ("one ...\n... three", True),
        ("...\none two three\n...", True),
        ("one two", False),
        ("two ...", False),
        ("... two", False),
        ("... three ... two ...", False),
        ("one two ... two three", False),
    ],
)
def test_output_must_be_whole_and_in_order(shown, expected):
    assert matches(shown, "one   two three\n") is expected


@pytest.mark.parametrize("last", ["$ echo $A\n2", "$ false", "$ true  # exits 1", "$ true &\nUp"])
def test_a_wrong_result_is_noticed(last, tmp_path):
    with Terminal(tmp_path) as terminal:
        terminal.follow(parse("```console\n$ export A=1\n$ echo $A\n1\n```"))
        with pytest.raises(AssertionError, match="but the page shows"):
            terminal.follow(parse(f"```console\n{last}\n```"))
