"""`ocl ask`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ocl_ros.values.starting import importing

app = typer.Typer()


@app.command()
def ask(
    scene: Annotated[Path, typer.Argument(help="A scene file.")],
    question: Annotated[list[str], typer.Argument(help='Such as "what is on the table?"')],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON line.")] = False,
) -> None:
    """Answer a question about a scene. A count is a bare number on the first line."""
    with importing():
        from ocl_ros.concepts.taught import taught_names
        from ocl_ros.relations.learned import shipped_model
        from ocl_ros.relations.questions.answers import Asker
        from ocl_ros.values.labels import best
        from ocl_ros.values.scene import SceneGraph
        from ocl_ros.values.scene_file import node_record, read_scene

    def name_room(unnamed: SceneGraph) -> tuple[str, float]:
        from ocl_ros.context.stage import Context
        from ocl_ros.values.configs import ContextConfig

        return best(Context(ContextConfig()).classify(unnamed).rooms)

    asker = Asker(read_scene(scene), shipped_model(), taught=taught_names(), name_room=name_room)
    answer = asker(" ".join(question))
    if as_json:
        objects = [node_record(node) for node in answer.objects]
        line = {
            "answer": answer.text,
            "confidence": round(answer.confidence, 4),
            "objects": objects,
        }
        typer.echo(json.dumps(line))
    else:
        typer.echo(f"{answer.text}\nconfidence {answer.confidence:.2f}")
