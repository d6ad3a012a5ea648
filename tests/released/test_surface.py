"""Every command line and entry point of the last release still exists."""

import os
import sys
import tomllib
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest
import yaml

from tests.released import surface

ROOT = Path(__file__).parents[2]
RELEASED = yaml.safe_load(Path(__file__).with_name("surface.yaml").read_text())
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


@pytest.fixture(scope="module")
def commands():
    return surface.commands()


def assert_compatible(name, released, current):
    assert current["takesValue"] == released["takesValue"], name
    assert current["repeats"] or not released["repeats"], name
    assert released["required"] or not current["required"], name
    if current["choices"]:
        assert released["choices"], name
        assert {*released["choices"].split()} <= {*current["choices"].split()}, name


@pytest.mark.parametrize("line", RELEASED["commands"])
def test_a_released_command_accepts_what_it_did(line, commands):
    released, current = RELEASED["commands"][line], commands[line]
    assert {*released["options"]} - {*current["options"]} == set()
    for flag, option in released["options"].items():
        assert_compatible(flag, option, current["options"][flag])

    count = len(released["arguments"])
    for argument, same in zip(released["arguments"], current["arguments"][:count], strict=True):
        assert_compatible(argument["name"], argument, same)

    added = current["arguments"][count:]
    added += [o for flag, o in current["options"].items() if flag not in released["options"]]
    assert [parameter for parameter in added if parameter["required"]] == []


@pytest.mark.parametrize("name", RELEASED["scripts"])
def test_a_released_script_is_installed(name):
    if target := PYPROJECT["project"]["scripts"].get(name):
        assert callable(EntryPoint(name, target, "console_scripts").load())
    else:
        files = PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["shared-scripts"]
        (source,) = (path for path in files if files[path] == name)
        assert (ROOT / source).read_text().startswith("#!")
    assert os.access(Path(sys.executable).with_name(name), os.X_OK)


@pytest.mark.parametrize("group", RELEASED["entryPoints"])
def test_released_entry_points_load(group):
    targets = PYPROJECT["project"]["entry-points"][group]
    for name in RELEASED["entryPoints"][group]:
        assert callable(EntryPoint(name, targets[name], group).load())
