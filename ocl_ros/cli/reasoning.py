"""`ocl train` and `ocl bench relations` for the Relation Network paper."""

import typer

train = typer.Typer()
bench = typer.Typer()
