"""`ocl train` and `ocl bench` for the robot's relations and questions."""

from pathlib import Path
from typing import Annotated

import typer

from ocl_ros.cli.measuring import Recording, bench_config, recording_or_tour, show

train, bench = typer.Typer(), typer.Typer()
Layouts = Annotated[Path, typer.Argument(help="Gzipped JSON lines of room layouts.")]
Sentences = Annotated[Path, typer.Argument(help="Gzipped CSV of Sr3D's sentences about them.")]
Weights = Annotated[Path | None, typer.Option(help="Default: the shipped ones.")]


@train.command()
def relations(
    layouts: Layouts,
    sentences: Sentences,
    out: Annotated[Path, typer.Option(help="The file to write.")],
    steps: Annotated[int, typer.Option(min=1, help="Training steps.")] = 8000,
    views: Annotated[int, typer.Option(min=1, help="How often each room is seen anew.")] = 12,
) -> None:
    """Train the Relation Network that scores edges and resolves descriptions."""
    from ocl_ros.training.references import read_references
    from ocl_ros.training.relations import train_relations
    from ocl_ros.training.room_views import read_layouts

    train_relations(
        read_layouts(layouts), read_references(sentences), out, steps=steps, views=views
    )


@bench.command()
def edges(layouts: Layouts, weights: Weights = None) -> None:
    """F1 of the learned edges beside the plain rules, on half-seen rooms."""
    from ocl_ros.benchmarks.edges import edge_scores
    from ocl_ros.relations.learned import SHIPPED_RELATIONS, RelationModel
    from ocl_ros.training.room_views import read_layouts

    show("F1, %", edge_scores(read_layouts(layouts), RelationModel(weights or SHIPPED_RELATIONS)))


@bench.command()
def questions(layouts: Layouts, sentences: Sentences, weights: Weights = None) -> None:
    """How often `ask` finds the object that a sentence of Sr3D describes."""
    from ocl_ros.benchmarks.questions import reference_scores
    from ocl_ros.relations.learned import SHIPPED_RELATIONS, RelationModel
    from ocl_ros.training.references import read_references
    from ocl_ros.training.room_views import read_layouts

    model = RelationModel(weights or SHIPPED_RELATIONS)
    show("%", reference_scores(read_layouts(layouts), read_references(sentences), model))


@bench.command()
def asking(bag: Recording = None) -> None:
    """What the relations and one question cost, beside a perception frame."""
    from ocl_ros.benchmarks.contenders import Ours
    from ocl_ros.benchmarks.context_speed import relation_times
    from ocl_ros.benchmarks.speed import frame_rate

    with recording_or_tour(bag) as recording:
        frame = 1000 / frame_rate(Ours(bench_config("")), recording, 100)
    rows = {f"{count} objects": relation_times(count) for count in (10, 200, 5000)}
    show("ms", {"a perception frame": {"frame": frame}} | rows)
