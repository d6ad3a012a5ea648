"""`kubectl railwright`: the same commands, which read the cluster unless given files."""

import sys

from railwright.cli.main import app
from railwright.cli.shared.command import is_plugin


def main() -> None:
    is_plugin.set(True)
    app(_command_first(sys.argv[1:]), prog_name="kubectl railwright")


def _command_first(words: list[str]) -> list[str]:
    """Moves --kubeconfig and --context after the command, since kubectl allows them before it."""
    start = 0
    while start < len(words) and words[start].partition("=")[0] in ("--kubeconfig", "--context"):
        start += 1 if "=" in words[start] else 2
    return words[start:] + words[:start]
