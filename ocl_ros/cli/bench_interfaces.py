"""`ocl bench interfaces`."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ocl_ros.cli import live
from ocl_ros.cli.console import prepare_model, say
from ocl_ros.cli.measuring import show
from ocl_ros.values.errors import InputError

app = typer.Typer()
_PARTS = ("commands", "python", "topics", "services", "rates", "idle")


@app.command()
def interfaces(
    only: Annotated[list[str] | None, typer.Option(help=f"Any of {', '.join(_PARTS)}.")] = None,
) -> None:
    """Every command, Python call, topic and service, on a small input and on a large one."""
    parts = only or _PARTS
    if unknown := set(parts) - set(_PARTS):
        raise InputError(f"no part is called {min(unknown)!r}; there are: {', '.join(_PARTS)}")
    live.require_ros()
    live.stay_on_this_machine()
    prepare_model("")
    from ocl_ros.benchmarks.interfaces import calls, commands, running
    from ocl_ros.benchmarks.interfaces.inputs import LARGE, SMALL, VGA, Inputs, render_shots
    from ocl_ros.benchmarks.live import live_figures
    from ocl_ros.benchmarks.processes import use_own_domain
    from ocl_ros.values.configs import PerceptionConfig
    from ocl_ros.values.pools import confine_pools

    timers = {
        "commands": commands.time_commands,
        "python": calls.time_calls,
        "topics": calls.time_topics,
        "services": running.time_services,
    }
    with tempfile.TemporaryDirectory() as folder:
        # What it teaches must not reach the user's own home, or their running nodes.
        os.environ["OCL_HOME"] = f"{folder}/home"
        use_own_domain()
        say("Making the inputs")
        sizes, shots = (
            {"small": SMALL, "VGA": replace(SMALL, pixels=VGA), "large": LARGE},
            render_shots(),
        )
        inputs = {
            name: Inputs.make(size, shots, Path(folder, name)) for name, size in sizes.items()
        }
        confine_pools()
        rows: dict[str, dict[str, float]] = {}
        for part in (part for part in timers if part in parts):
            say(f"Timing the {part}")
            small, large = (timers[part](inputs[name]) for name in ("small", "large"))
            rows |= {
                name: {"small, ms": ms, "large, ms": large[name]} for name, ms in small.items()
            }
        if rows:
            show("interface: what grows", rows)
        if "rates" in parts:
            rates = {
                "{} x {}".format(*given.size.pixels): {
                    "offline frames/s": commands.offline_rate(given)
                }
                | live_figures(given.bag, PerceptionConfig())
                for given in inputs.values()
            }
            show("colour images", rates)
        if "idle" in parts:
            show("", {"idle, % of a core": running.idle_shares()})
