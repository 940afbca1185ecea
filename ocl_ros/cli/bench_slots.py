"""`ocl bench slots`. docs/slot-models.md gives the method."""

import sys
from collections.abc import Collection
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ocl_ros.cli import console
from ocl_ros.cli.console import PERCEPTION, say
from ocl_ros.cli.measuring import show
from ocl_ros.values.configs import ARCHITECTURES, PerceptionConfig
from ocl_ros.values.errors import InputError

app = typer.Typer()


def _chosen(names: list[str] | None, known: Collection[str], what: str) -> list[str]:
    if unknown := set(names or ()) - set(known):
        raise InputError(f"no {what} is called {min(unknown)!r}; there are: {', '.join(known)}")
    return [name for name in known if not names or name in names]


@app.command()
def slots(
    out: Annotated[
        Path, typer.Option(help="The folder for the models, their curves and the picture sheets.")
    ] = Path("out/slots"),
    arch: Annotated[
        list[str] | None, typer.Option(help=f"Only this model ({', '.join(ARCHITECTURES)}).")
    ] = None,
    sets: Annotated[
        list[str] | None,
        typer.Option(
            "--set", help="Only this set (tetrominoes, multi_dsprites, objects_room, clevr)."
        ),
    ] = None,
    percent: Annotated[float, typer.Option(min=0, max=1000, help="Of each recipe's steps.")] = 100,
    scenes: Annotated[
        int, typer.Option(min=20, max=10_000, help="To test on, and as many to fit the probe.")
    ] = 1000,
    device: console.Device = PERCEPTION.device,
) -> None:
    """Four models that learn objects without labels, on four toy sets, beside colour k-means.

    Trains the models that OUT lacks, which takes over an hour on a CPU. Run it again to resume.
    """
    from ocl_ros.perception.runtimes import choose_device
    from ocl_ros.sim.toys.sets import TOY_SETS

    architectures, sets = _chosen(arch, ARCHITECTURES, "model"), _chosen(sets, TOY_SETS, "set")
    if not percent > 0:
        raise InputError(f"--percent is {percent:g}, but must be above 0")
    device = choose_device(PerceptionConfig(device).device)[0]
    out.mkdir(parents=True, exist_ok=True)

    from ocl_ros.benchmarks.slot_models import compare
    from ocl_ros.training.slot_recipes import RECIPES, train_missing

    recipes = [
        replace(recipe, steps=max(round(recipe.steps * percent / 100), 1))
        for recipe in RECIPES
        if recipe.config.architecture in architectures and recipe.toys in sets
    ]
    masks, probes = {}, {}
    with redirect_stdout(sys.stderr):  # the trainer's progress, which would spoil the tables
        train_missing(recipes, out, device)
        for toys in sets:
            say(f"Measuring on {toys}")
            own = [recipe for recipe in recipes if recipe.toys == toys]
            for name, figures, read in compare(toys, own, out, scenes):
                masks[name], probes[name] = figures, read
    show("masks", masks)
    typer.echo()
    show("probe", probes)
    say(f"The picture sheets are in {out}")
