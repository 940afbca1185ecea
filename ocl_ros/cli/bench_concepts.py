"""`ocl bench` for the concept method."""

import typer

app = typer.Typer()
