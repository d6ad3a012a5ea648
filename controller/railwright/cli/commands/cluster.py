"""Commands for those who run the operator."""

import typer

app = typer.Typer()
