"""What the benchmarks' commands share."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from ocl_ros.cli import offline
from ocl_ros.cli.console import PERCEPTION, prepare_model
from ocl_ros.values.configs import NONE, PerceptionConfig

Recording = Annotated[
    Path | None, typer.Option("--bag", help="The frames to time. Default: a rendered tour.")
]
FirstSeed = Annotated[int, typer.Option(min=0, help="Of the first room.")]
TourFrames = Annotated[int, typer.Option(min=1, help="In each tour.")]


def show(title: str, rows: Mapping[str, Mapping[str, float]]) -> None:
    """As a Markdown table."""
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))

    def cell(value: float | None) -> str:
        return "" if value is None else str(value) if isinstance(value, int) else f"{value:.1f}"

    lines = [
        [title, *columns],
        *([name, *(cell(row.get(c)) for c in columns)] for name, row in rows.items()),
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        typer.echo("| " + " | ".join(map(str.ljust, line, widths)) + " |")


@contextmanager
def recording_or_tour(bag: Path | None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        if bag is None:
            offline.sim("boardroom", Path(folder, "tour"), frames=120)
        yield bag or Path(folder, "tour")


def bench_config(
    model: str, *, preset: str = PERCEPTION.preset, device: str = "cpu", threads: int = 0
) -> PerceptionConfig:
    prepare_model(model)
    return PerceptionConfig(device, preset, model, threads, teaching=NONE)
