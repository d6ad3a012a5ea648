import typer.main
import typer.rich_utils

from railwright.cli.main import app
from tests.golden.transcript import invoke


def command_lines(command, line=""):
    yield line
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from command_lines(subcommand, f"{line} {name}")


def test_the_help_of_every_command(golden, monkeypatch):
    monkeypatch.setattr(typer.rich_utils, "MAX_WIDTH", 100)
    monkeypatch.setattr(typer.rich_utils, "FORCE_TERMINAL", False)
    lines = []
    for line in command_lines(typer.main.get_command(app)):
        result = invoke(f"{line} --help")
        assert result.exit_code == 0, result.output
        lines.append(f"$ railwright{line} --help")
        lines += [text.rstrip(" │─╮╯") for text in result.stdout.splitlines()]
    golden("help", "\n".join(lines))
