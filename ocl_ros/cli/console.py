"""What the commands share: options, progress on stderr, and preparing the model."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import fields
from typing import Annotated, Any, TypeVar

import typer

from ocl_ros.values.configs import CameraConfig, PerceptionConfig
from ocl_ros.values.settings import Settings, allowed

T = TypeVar("T")
PERCEPTION, CAMERA = PerceptionConfig(), CameraConfig()  # the defaults


def _option(config: type[Settings], name: str) -> Any:
    metadata = next(spec.metadata for spec in fields(config) if spec.name == name)
    values = f" ({allowed(metadata)})" if allowed(metadata) else ""
    return typer.Option(help=metadata["about"] + values)


Device = Annotated[str, _option(PerceptionConfig, "device")]
Preset = Annotated[str, _option(PerceptionConfig, "preset")]
Model = Annotated[str, _option(PerceptionConfig, "model")]
Threads = Annotated[int, _option(PerceptionConfig, "threads")]
MinScore = Annotated[float, _option(PerceptionConfig, "min_score")]
Priming = Annotated[bool, _option(PerceptionConfig, "priming")]
Teaching = Annotated[str, _option(PerceptionConfig, "teaching")]
Camera = Annotated[str, _option(CameraConfig, "camera")]
CameraAxes = Annotated[str, _option(CameraConfig, "camera_axes")]
ColorTopic = Annotated[str, _option(CameraConfig, "color_topic")]
DepthTopic = Annotated[str, _option(CameraConfig, "depth_topic")]
InfoTopic = Annotated[str, _option(CameraConfig, "info_topic")]
DetectorTopic = Annotated[str, _option(CameraConfig, "detector_topic")]
WorldFrame = Annotated[str, _option(CameraConfig, "world_frame")]


def say(line: str) -> None:
    typer.echo(line, err=True)


def progress(items: Iterable[T], doing: str, total: int) -> Iterable[T]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(
        items, doing, total, console=console, transient=True, disable=not console.is_terminal
    )


def prepare_model(model: str) -> None:
    from ocl_ros.perception.model_files import BACKBONE, ModelFiles
    from ocl_ros.values.folders import cache_folder

    files = ModelFiles.of(model)
    if not files.ready:
        say(f"Preparing {BACKBONE} and the head in {cache_folder()}; this is done once.")
        files.fetch()
