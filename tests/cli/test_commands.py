"""The table of commands, and the modules that hold their work."""

import inspect
import subprocess
import sys
from importlib import import_module

import pytest

from railwright.cli.main import COMMANDS
from railwright.cli.shared.command import Command

ENTRIES = [entry for entries in COMMANDS.values() for entry in entries]
LEAVES = [leaf for entry in ENTRIES for leaf in getattr(entry, "_subcommands", [entry])]


@pytest.mark.parametrize("command", [leaf for leaf in LEAVES if leaf.run is Command.run])
def test_a_command_finds_its_work(command):
    work = import_module(command._work_module).run
    assert inspect.get_annotations(work)["command"] is command


def test_declaring_the_commands_imports_none_of_their_work():
    script = "import sys, railwright.cli.main; print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert {name.split(".")[1] for name in modules if name.startswith("railwright.")} == {"cli"}
    assert modules.isdisjoint({"asyncio", "pydantic"})
