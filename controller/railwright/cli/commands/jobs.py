"""Commands about job manifests."""

import typer

app = typer.Typer()
