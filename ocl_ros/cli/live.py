"""The commands that stand in for `ros2 launch` and `ros2 bag play`."""

import importlib.util
import os
from pathlib import Path
from typing import Annotated

import typer

from ocl_ros.cli.console import prepare_model
from ocl_ros.values.errors import OclError

app = typer.Typer()


def require_ros() -> None:
    if importlib.util.find_spec("rclpy") is None:
        raise OclError("this needs ROS 2, and rclpy is not installed; `ocl run` works without it")


def stay_on_this_machine() -> None:
    """A recorded /tf or /clock must not reach a robot on the same network."""
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_STATIC_PEERS="")


@app.command()
def up(
    settings: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME:=VALUE]...", help="Parameters, nodes, namespace or params_file."
        ),
    ] = None,
) -> None:
    """Start the three nodes, or those named in nodes:=, on whichever camera is publishing."""
    from ocl_ros.nodes.launcher import chosen_nodes, parse_assignments, run_nodes

    require_ros()
    assignments = parse_assignments(settings or [])
    if "perception" in chosen_nodes(assignments):
        prepare_model(assignments.get("model", ""))
    raise typer.Exit(run_nodes(assignments))


@app.command()
def play(
    bag: Annotated[Path, typer.Argument(help="A ROS 1 or ROS 2 bag.")],
    rate: Annotated[float, typer.Option(min=0.01, max=1000, help="Times real speed.")] = 1.0,
    start: Annotated[float, typer.Option(min=0, max=1e9, help="Seconds to skip.")] = 0.0,
    loop: Annotated[bool, typer.Option(help="Play it again and again.")] = False,
    wait: Annotated[bool, typer.Option(help="Wait until the images have a subscriber.")] = True,
    network: Annotated[bool, typer.Option(help="Publish beyond this machine.")] = False,
) -> None:
    """Publish a bag's camera, calibration and TF topics, and a clock; nothing else."""
    require_ros()
    if not network:
        stay_on_this_machine()
    from ocl_ros.nodes import player

    player.play(bag, rate=rate, start=start, loop=loop, wait=wait)
