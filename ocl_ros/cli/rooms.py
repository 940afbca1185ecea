"""The commands about kinds of room."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ocl_ros.values.configs import ContextConfig
from ocl_ros.values.starting import importing

app = typer.Typer()


@app.command()
def classify(
    scenes: Annotated[list[Path], typer.Argument(help="Scene files.")],
    memory: Annotated[str, typer.Option(help="A file of remembered rooms.")] = "",
    productions: Annotated[str, typer.Option(help="A YAML file of your own productions.")] = "",
) -> None:
    """Name the kind of room from the objects alone: one JSON line a file."""
    with importing():
        from ocl_ros.context.stage import Context
        from ocl_ros.values.labels import best
        from ocl_ros.values.scene_file import read_scene

    context = Context(ContextConfig(memory=memory, productions=productions))
    for path in scenes:
        answer = context.classify(read_scene(path))
        room, score = best(answer.rooms)
        line = {
            "file": str(path),
            "room": room,
            "score": round(score, 4),
            "evidence": answer.evidence,
            "remembered": answer.remembered,
            "rooms": {
                kind: round(share, 4) for kind, share in answer.rooms.items() if share >= 5e-5
            },
        }
        typer.echo(json.dumps(line))


@app.command()
def teach_room(
    name: Annotated[str, typer.Argument(help="The kind of room, new or known.")],
    scene: Annotated[Path, typer.Argument(help="A scene file of one visit to it.")],
) -> None:
    """Remember a room. A running context node knows it from its next start."""
    with importing():
        from ocl_ros.context.stage import Context
        from ocl_ros.values.scene_file import read_scene

    typer.echo(Context(ContextConfig()).teach_room(name, read_scene(scene)))
