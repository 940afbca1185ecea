"""`ocl bench` for taught objects."""

import typer

app = typer.Typer()
