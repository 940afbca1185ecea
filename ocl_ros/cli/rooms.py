"""The commands about kinds of room."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ocl_ros.values.configs import ContextConfig

app = typer.Typer()


@app.command()
def classify(scenes: Annotated[list[Path], typer.Argument(help="Scene files.")]) -> None:
    """Name the kind of room from the objects alone: one JSON line a file."""
    from dataclasses import replace

    from ocl_ros.context.stage import Context
    from ocl_ros.values.labels import best
    from ocl_ros.values.scene_file import read_scene

    context = Context(ContextConfig())
    for path in scenes:
        answer = context(replace(read_scene(path), look={})).scene_class
        room, score = best(answer.rooms)
        line = {
            "file": str(path),
            "room": room,
            "score": round(score, 4),
            "evidence": answer.evidence,
        }
        typer.echo(json.dumps(line))
