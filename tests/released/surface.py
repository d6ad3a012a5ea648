"""Describes the commands and entry points of the Railwright on the path. See make.py."""

import sys
import tomllib
from pathlib import Path

import typer.main
import yaml

from railwright.cli.main import app


def commands(command=None, line="railwright"):
    """Each command's arguments in order, and its options under each of their spellings."""
    command = command or typer.main.get_command(app)
    arguments, options = [], {}
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            arguments.append(_describe(parameter) | {"name": parameter.name})
        else:
            spellings = parameter.opts + parameter.secondary_opts
            options |= {spelling: _describe(parameter) for spelling in spellings}
    found = {line: {"arguments": arguments, "options": options}}
    for name, subcommand in getattr(command, "commands", {}).items():
        found |= commands(subcommand, f"{line} {name}")
    return found


def _describe(parameter):
    takes_value = not (getattr(parameter, "is_flag", False) or getattr(parameter, "count", False))
    choices = parameter.type_descriptor.choices or ()
    return {
        "takesValue": takes_value,
        "repeats": parameter.multiple or parameter.nargs == -1,
        "required": parameter.required,
        "choices": " ".join(str(getattr(choice, "value", choice)) for choice in choices),
    }


if __name__ == "__main__":
    assert Path(sys.modules["railwright"].__file__).is_relative_to(Path.cwd())
    project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
    surface = {
        "scripts": [*project["scripts"]],
        "entryPoints": {group: [*names] for group, names in project["entry-points"].items()},
        "commands": commands(),
    }
    Path(sys.argv[1], "surface.yaml").write_text(
        yaml.safe_dump(surface, default_flow_style=None, sort_keys=False, width=200)
    )
