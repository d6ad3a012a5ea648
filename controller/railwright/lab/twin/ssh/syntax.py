"""Parses the subset of POSIX shell syntax that the simulated shell supports.

Anything that a shell would expand, other than `$?`, is rejected. Badly quoted text therefore fails
here, where a lenient parser would pass it on as data.
"""

import re
import shlex
from dataclasses import dataclass, field

_PIECE = r"""'[^']*'|"(?:[^"\\$`]|\$\?)*"|\\[^\n]|\$\?|[^\s'"\\$`;&|<>()*?\[{~#!]"""
_TOKEN = re.compile(rf"[ \t]*(?:(2>&1|&&|\|\||[;|<>\n])|((?:{_PIECE})+))")


class BadSyntax(ValueError):
    """A syntax error, or unsupported syntax."""


@dataclass
class Command:
    after: str
    """The operator that joins it to the command before."""
    words: list[str] = field(default_factory=list)
    """Unexpanded, since `$?` is not known until the command runs."""
    redirections: list[tuple[str, str]] = field(default_factory=list)


def parse(script: str) -> list[Command]:
    commands, position, redirection = [Command(";")], 0, ""
    script = script.rstrip() + "\n"
    while position < len(script):
        token = _TOKEN.match(script, position)
        if not token:
            raise BadSyntax(script[position:].lstrip()[0])
        position, (operator, word), command = token.end(), token.groups(), commands[-1]
        if word and redirection:
            command.redirections.append((redirection, word))
            redirection = ""
        elif word:
            command.words.append(word)
        elif redirection:
            raise BadSyntax(operator)
        elif operator == "2>&1":
            command.redirections.append((operator, ""))
        elif operator in "<>":
            redirection = operator
        elif command.words:
            commands.append(Command(";" if operator == "\n" else operator))
        elif operator != "\n":
            raise BadSyntax(operator)
    if commands[-1].after != ";":
        raise BadSyntax(commands[-1].after)
    return commands[:-1]


def expand(word: str, status: int) -> str:
    pieces: list[str] = re.findall(_PIECE, word)
    quoted = "".join(p if p[0] == "'" else p.replace("$?", str(status)) for p in pieces)
    return "".join(shlex.split(quoted))
