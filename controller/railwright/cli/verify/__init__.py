from typing import Annotated

import typer

from railwright.cli.shared.command import WithInput, WithOutput
from railwright.cli.shared.options import Current, option


class VerifyCommand(WithInput, WithOutput):
    """Prove that the switches are isolated and lossless, or show a counterexample."""

    current: Current = None
    rendered: Annotated[
        bool, option("Use what `render` would write instead of live switches.", "--rendered")
    ] = False

    def check(self) -> None:
        if self.current and self.rendered:
            raise typer.BadParameter("give either --current DIR or --rendered")
        super().check()
