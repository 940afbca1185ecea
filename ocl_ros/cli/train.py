"""`ocl train`: rebuilds the shipped weights, or makes your own."""

import math
from pathlib import Path
from typing import Annotated

import typer

from ocl_ros.cli import reasoning, relations, teach, train_slots
from ocl_ros.cli.console import Model, prepare_model
from ocl_ros.values.errors import InputError

app = typer.Typer(help="Label photos, and train the networks.", no_args_is_help=True)
app.add_typer(relations.train)
app.add_typer(reasoning.train)
app.add_typer(teach.train)
app.add_typer(train_slots.train)
OutFile = Annotated[Path, typer.Option(help="The file to write.")]
Steps = Annotated[int, typer.Option(min=1, help="Training steps.")]
Sets = Annotated[
    list[str],
    typer.Argument(
        metavar="SET.json[=VIEWS]...",
        help="COCO-format files, and the views to take of each photo.",
    ),
]
Work = Annotated[Path, typer.Option(help="Keeps features (0.5 MB a view) and the checkpoint.")]


def _weighted(words: list[str], default: float) -> dict[Path, float]:
    weights = {}
    for name, _, number in (word.partition("=") for word in words):
        try:
            weights[Path(name)] = weight = float(number or default)
        except ValueError:
            weight = math.nan
        if not 0 < weight < math.inf:
            raise InputError(f"{name}= takes a number above 0, not {number!r}")
    return weights


@app.command()
def label(
    source: Annotated[
        Path, typer.Argument(help="A folder of photos, or COCO-format JSON beside one.")
    ],
    out: OutFile,
    masks: Annotated[bool, typer.Option(help="Outline each box with Segment Anything.")] = True,
    partial: Annotated[bool, typer.Option(help="The given labels miss some objects.")] = False,
) -> None:
    """Add DETR's boxes to a set of photos, as model-labelled COCO-format JSON."""
    from ocl_ros.training.labelling import label_photos

    label_photos(source, out, masks=masks, partial=partial)


@app.command()
def relabel(
    source: Annotated[Path, typer.Argument(help="What `ocl train label` wrote.")],
    out: OutFile,
    model: Model = "",
) -> None:
    """Add a head's own boxes, for the labels that the set and DETR both lack."""
    from ocl_ros.training.relabelling import relabel_photos

    prepare_model(model)
    relabel_photos(source, out, model=model)


@app.command()
def render(
    out: OutFile,
    rooms: Annotated[int, typer.Option(min=1)] = 500,
    rows: Annotated[bool, typer.Option(help="One long, tight row of chairs a room.")] = False,
    seed: Annotated[
        int | None, typer.Option(min=0, help="Of the first room. Default: the shipped model's.")
    ] = None,
) -> None:
    """Render simulated rooms as a labelled set of photos."""
    from ocl_ros.training.renders import TRAINING_SEEDS, render_photos

    render_photos(out, rooms=rooms, rows=rows, first_seed=TRAINING_SEEDS if seed is None else seed)


@app.command()
def head(
    sets: Sets,
    out: OutFile,
    work: Work,
    steps: Steps = 8000,
    rate: Annotated[float, typer.Option(min=0, help="The peak learning rate.")] = 2e-3,
    start: Annotated[
        list[str] | None,
        typer.Option(metavar="HEAD[=SHARE]", help="A head to go on from; several are averaged."),
    ] = None,
) -> None:
    """Train the perception head. The same command again resumes it."""
    from ocl_ros.training.head import train_head
    from ocl_ros.training.trainer import Schedule

    train_head(
        _weighted(sets, 4),
        out,
        work=work,
        schedule=Schedule(steps, rate),
        start=_weighted(start or [], 1),
    )


@app.command()
def look(
    sets: Sets,
    out: OutFile,
    work: Work,
    start: Annotated[Path, typer.Option(help="The head whose look to fit again.")],
) -> None:
    """Fit the layer that names a room from one picture; the rest of the head stays as it is."""
    from ocl_ros.training.look import train_look

    train_look(_weighted(sets, 4), out, start=start, work=work)


@app.command()
def memory(
    layouts: Annotated[Path, typer.Argument(help="Gzipped JSON lines of room layouts.")],
    out: OutFile,
) -> None:
    """Build the context's memory of rooms."""
    from ocl_ros.training.memory import build_memory
    from ocl_ros.training.room_views import read_layouts

    build_memory(read_layouts(layouts)).save(out)
