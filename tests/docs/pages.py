"""Reads the manual's code blocks and test directives. docs/development.md has the conventions."""

import re
import textwrap
from dataclasses import dataclass

from tests.shared import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]

_PART = re.compile(
    r"^(?P<indent> *)```(?P<language>\w*)(?: title=\"(?P<title>[^\"]+)\")?\n"
    r"(?P<code>.*?)^(?P=indent)```$"
    r"|^ *<!-- test: (?P<name>other fabric|\w+)\s*(?P<argument>.*?)\s*-->",
    re.MULTILINE | re.DOTALL,
)
_COMMAND = re.compile(
    r"^\$ (?P<line>(?:[^\n]*\\\n)*(?:[^\n]*<< ?'?EOF'?[^\n]*\n.*?^EOF$|[^\n]*))\n"
    r"(?P<output>.*?)(?=^\$ |\Z)",
    re.MULTILINE | re.DOTALL,
)


@dataclass(frozen=True)
class Directive:
    name: str
    argument: str


@dataclass(frozen=True)
class Command:
    line: str
    output: str = ""

    @property
    def exit_status(self):
        stated = re.search(r"# exits (\d+)$", self.line, re.MULTILINE)
        return int(stated[1]) if stated else 0


@dataclass(frozen=True)
class Block:
    language: str
    code: str
    title: str | None
    directive: str | None
    """The name of the directive that comes just before it."""

    def commands(self):
        assert self.code.startswith("$ "), f"A console block starts with a command:\n{self.code}"
        return [Command(found["line"], found["output"]) for found in _COMMAND.finditer(self.code)]


def parse(text):
    """Returns the blocks and directives in order."""
    parts, directive = [], None
    for found in _PART.finditer(text):
        if found["name"]:
            parts.append(Directive(found["name"], found["argument"]))
        else:
            code = textwrap.dedent(found["code"])
            parts.append(Block(found["language"], code, found["title"], directive))
        directive = found["name"]
    return parts


def blocks(page, *languages):
    found = (part for part in parse(page.read_text()) if isinstance(part, Block))
    return [block for block in found if block.language in languages]


def name_of(page):
    return str(page.relative_to(ROOT)).removeprefix("docs/")


def overlaid(old, new):
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {name: overlaid(old.get(name), value) for name, value in new.items()}
    return new


def matches(shown, actual):
    """Compares output, ignoring white space and line wrapping. `...` stands for any text."""
    first, *rest = ("".join(piece.split()) for piece in shown.split("..."))
    text = "".join(actual.split())
    if not rest:
        return text == first
    *middle, last = rest
    position = len(first)
    for piece in middle:
        if (start := text.find(piece, position)) < 0:
            return False
        position = start + len(piece)
    return text.startswith(first) and text[position:].endswith(last)
