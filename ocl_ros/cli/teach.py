"""`ocl teach`, and the objects that were taught."""

import typer

app = typer.Typer()
