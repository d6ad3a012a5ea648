"""Commands about the hosts' NICs."""

import typer

app = typer.Typer()
