"""`ocl bench` for the concept method. docs/concepts.md gives each method."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from ocl_ros.cli.console import say
from ocl_ros.cli.measuring import show
from ocl_ros.values.errors import InputError

app = typer.Typer()


@app.command()
def concepts(
    out: Annotated[Path, typer.Option(help="The folder for concepts.html.")] = Path("out"),
    omniglot: Annotated[
        Path | None, typer.Option(help="A zip of its minimal background sets and one-shot runs.")
    ] = None,
    practice: Annotated[
        int,
        typer.Option(min=0, max=200, help="Use so many background runs, not the official."),
    ] = 0,
    seed: Annotated[int, typer.Option(min=0, help="The first seed.")] = 0,
    seeds: Annotated[int, typer.Option(min=1, max=100, help="Times to learn the heart.")] = 10,
    crowd: Annotated[int, typer.Option(min=2, max=50, help="Concepts to match by votes.")] = 20,
) -> None:
    """Learn dimensions of change from pairs of frames, and write a page that moves along them."""
    import numpy as np

    from ocl_ros.benchmarks.dimensions import heart_figures, learn_heart, match_crowd
    from ocl_ros.benchmarks.omniglot import omniglot_errors
    from ocl_ros.benchmarks.omniglot_files import Omniglot
    from ocl_ros.benchmarks.two_lines import TwoLines
    from ocl_ros.views.concept_page import write_concept_page

    if practice and not omniglot:
        raise InputError("--practice needs --omniglot")
    characters = Omniglot.read(omniglot) if omniglot else None
    out.mkdir(parents=True, exist_ok=True)
    tables = {}

    def report(title: str, rows: Mapping[str, Mapping[str, float]]) -> None:
        tables[title] = rows
        show(title, rows)
        typer.echo()

    say("Learning the heart")
    hearts = [learn_heart(seed + n) for n in range(seeds)]
    control = learn_heart(seed, shuffled=True)[1]
    report("the heart: rank correlation, %", heart_figures([t for _, t in hearts], control))
    say("Learning the two lines")
    rng = np.random.default_rng(seed)
    lines = TwoLines.learn(rng)
    report("by name: rank correlation, %", lines.correlations(rng))
    report("a cross in a new pose", lines.imagining(rng))
    report("crosses from one example", lines.errors(rng))
    say(f"Learning {crowd} concepts, twice")
    kinds = {"a fifth of the episodes": False, "a fifth of the pairs, always": True}
    report(
        f"{crowd} concepts, misled by",
        {kind: match_crowd(seed, crowd, always=always) for kind, always in kinds.items()},
    )
    if characters:
        say("Classifying Omniglot")
        title = f"Omniglot, {'practice' if practice else 'official'} runs: error, %"
        report(title, omniglot_errors(characters, seed=seed, practice=practice))
    page, (heart, trial) = out / "concepts.html", hearts[0]
    write_concept_page(
        page,
        heart=heart,
        plots=trial.plots(),
        lines=lines.repertoire,
        cross=lines.cross,
        tables=tables,
    )
    say(f"Open {page}")
