"""`ocl train` and `ocl bench relations` for the Relation Network paper."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from ocl_ros.cli.console import say
from ocl_ros.cli.measuring import show
from ocl_ros.values.errors import InputError
from ocl_ros.values.folders import cache_folder

train, bench = typer.Typer(), typer.Typer()
Out = Annotated[
    Path | None,
    typer.Option(
        dir_okay=False, help="The file to write. Default: where `ocl bench relations` looks."
    ),
]
Steps = Annotated[int, typer.Option(min=1, help="Training steps of each network.")]
_VALIDATION = "validation, % right"


def _weights(experiment: str, folder: Path | None = None) -> Path:
    return (folder or cache_folder() / "reasoning") / f"{experiment}.safetensors"


@train.command("sort-of-clevr")
def train_sort_of_clevr(out: Out = None, steps: Steps = 10_000) -> None:
    """Answer questions about pictures of shapes, from CNN cells and from slots, with controls."""
    from ocl_ros.training.reasoning.sort_of_clevr import EXPERIMENT, material

    show(_VALIDATION, EXPERIMENT.train(material(steps), steps, out or _weights(EXPERIMENT.name)))


@train.command("clevr")
def train_clevr(out: Out = None, steps: Steps = 6_000) -> None:
    """Answer CLEVR-style questions about generated scene graphs, with a control."""
    from ocl_ros.training.reasoning.clevr import EXPERIMENT, material

    say("Writing the questions.")
    show(_VALIDATION, EXPERIMENT.train(material(steps), steps, out or _weights(EXPERIMENT.name)))


@train.command("babi")
def train_babi(
    archive: Annotated[Path, typer.Argument(help="A zip file of bAbI v1.2.")],
    out: Out = None,
    steps: Steps = 10_000,
) -> None:
    """Answer the questions of bAbI's 20 tasks with one network, with a control."""
    from ocl_ros.training.reasoning.babi import EXPERIMENT, material

    show(_VALIDATION, EXPERIMENT.train(material(archive), steps, out or _weights(EXPERIMENT.name)))


@bench.command()
def relations(
    papers: Annotated[
        Path | None, typer.Argument(help="A folder with clevr.zip and babi.zip.")
    ] = None,
    weights: Annotated[
        Path | None,
        typer.Option(
            help="A folder with sort-of-clevr, clevr and babi.safetensors. Default: the cache."
        ),
    ] = None,
) -> None:
    """The Relation Network on Sort-of-CLEVR, CLEVR-style questions and bAbI, beside its controls."""
    for folder in (papers, weights):
        if folder and not folder.is_dir():
            raise InputError(f"{folder} is not a folder")
    for name, title, data in (
        ("sort-of-clevr", "Sort-of-CLEVR", ""),
        ("clevr", "CLEVR-style (not the official questions)", "clevr.zip"),
        ("babi", "bAbI", "babi.zip"),
    ):
        file, archive = _weights(name, weights), (papers or Path("FOLDER")) / data
        if not file.exists():
            words = [name, *[archive] * (name == "babi"), *["--out", file] * bool(weights)]
            typer.echo(f"{title} is not trained: run `ocl train {shlex.join(map(str, words))}`.")
        elif data and not (papers and archive.exists()):
            typer.echo(f"{title} is trained: run `ocl bench relations FOLDER`, with {data} in it.")
        else:
            show(f"{title}, % right", _marks(name, file, archive))
        typer.echo()


def _marks(name: str, file: Path, archive: Path) -> dict[str, dict[str, float]]:
    from ocl_ros.benchmarks import puzzles

    if name == "sort-of-clevr":
        return puzzles.sort_of_clevr_marks(file)
    return (puzzles.clevr_marks if name == "clevr" else puzzles.babi_marks)(file, archive)
