from typing import Annotated

import typer

from railwright.cli.shared.command import WithOutput


class ProfilesCommand(WithOutput):
    """List the built-in traffic profiles, or print one with its sources."""

    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="A profile to print.")] = None
