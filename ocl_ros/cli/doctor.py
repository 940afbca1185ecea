"""`ocl doctor`. It imports what it checks as it checks it, so that it runs on a broken install."""

import importlib
import importlib.util
import os
import sys
from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple

import typer

from ocl_ros.cli import console
from ocl_ros.cli.console import CAMERA, PERCEPTION
from ocl_ros.values.configs import CameraConfig, PerceptionConfig
from ocl_ros.values.errors import OclError
from ocl_ros.values.folders import cache_folder, home_folder

app = typer.Typer()
_MODULES = ("pipeline", "perception.onnx_runtime", "camera.recordings", "views.report")
_ROS_MODULES = ("nodes.perception", "nodes.scene_graph", "nodes.context")


class Finding(NamedTuple):
    verdict: Literal["ok", "note", "FAIL"]
    subject: str
    text: str
    cure: str = ""


@app.command()
def doctor(
    seconds: Annotated[
        float, typer.Option(min=0, max=600, help="The longest to listen to the topics.")
    ] = 5.0,
    model: console.Model = PERCEPTION.model,
    camera: console.Camera = CAMERA.camera,
    color_topic: console.ColorTopic = CAMERA.color_topic,
) -> None:
    """Check the install, the model, the GPU and the live topics, and say what to do."""
    failed = False
    for finding in _findings(model, CameraConfig(camera, color_topic), seconds):
        typer.echo(f"{finding.verdict:4}  {finding.subject:8} {finding.text}")
        if finding.cure:
            typer.echo(f"{'':15}-> {finding.cure}")
        failed |= finding.verdict == "FAIL"
    raise typer.Exit(int(failed))


def _findings(model: str, camera: CameraConfig, seconds: float) -> Iterator[Finding]:
    if fault := _import_fault(_MODULES):
        cure = "pip install -r requirements/core.txt, in the environment that runs ocl"
        yield Finding("FAIL", "install", fault, cure)
        return
    versions = [f"{n} {sys.modules[n].__version__}" for n in ("numpy", "cv2", "onnxruntime")]
    yield Finding("ok", "install", ", ".join([f"Python {sys.version.split()[0]}", *versions]))
    yield _home()
    yield _model(model)
    yield _device()
    if importlib.util.find_spec("rclpy") is None:
        cure = "for the nodes, source ROS 2's setup.bash; `ocl run` needs no ROS"
        yield Finding("note", "ros", "rclpy is not installed", cure)
    elif fault := _import_fault(_ROS_MODULES):
        cure = "run rosdep install and colcon build, then source install/setup.bash"
        yield Finding("FAIL", "ros", fault, cure)
    else:
        yield Finding("ok", "ros", f"domain {os.environ.get('ROS_DOMAIN_ID') or 0}")
        if seconds:
            yield from _topics(camera, seconds)


def _import_fault(modules: tuple[str, ...]) -> str:
    try:
        for module in modules:
            importlib.import_module(f"ocl_ros.{module}")
    except Exception as error:  # a library built for another numpy fails in many ways
        return f"{type(error).__name__}: {' '.join(str(error).split())}"
    return ""


def _home() -> Finding:
    home = home_folder().absolute()
    nearest = next(folder for folder in (home, *home.parents) if folder.exists())
    if nearest.is_dir() and os.access(nearest, os.W_OK):
        return Finding("ok", "home", str(home))
    return Finding("FAIL", "home", f"{home} cannot be written", "set OCL_HOME to a folder that can")


def _model(model: str) -> Finding:
    import numpy as np

    from ocl_ros.perception.stage import Perception
    from ocl_ros.values.frame import Frame

    try:
        perception = Perception(PerceptionConfig(preset="fast", model=model))
        perception(Frame(np.zeros((48, 64, 3), np.uint8)))
    except (OclError, OSError) as error:
        return Finding("FAIL", "model", str(error))
    return Finding("ok", "model", f"runs, from {cache_folder()}")


def _device() -> Finding:
    from ocl_ros.perception.runtimes import choose_device

    device, note = choose_device("auto")
    return Finding("ok" if device == "cuda" else "note", "device", note)


def _topics(config: CameraConfig, seconds: float) -> Iterator[Finding]:
    from ocl_ros.nodes.survey import survey

    found = survey(config, seconds)
    if found.topics is None or found.capture is None:
        cure = "start the camera's driver, with the same ROS_DOMAIN_ID; see docs/cameras.md"
        yield Finding("note", "camera", f"waiting for {found.waiting_for}", cure)
    else:
        try:
            height, width = found.capture().bgr.shape[:2]
            text = (
                f"{width}x{height} at {found.rate:.1f} Hz: {found.topics.describe('color_topic')}"
            )
            yield Finding("ok", "camera", text)
        except OclError as error:
            yield Finding("FAIL", "camera", str(error), "change the driver's format")
        for lack in found.capture.lacking:
            yield Finding("note", "camera", lack, _cure(lack))
    if found.lost:
        cure = "make the driver's QoS reliable, or use its compressed topics"
        yield Finding("note", "camera", f"{found.lost} messages were lost on the way", cure)
    for name, (well, message) in sorted(found.nodes.items()):
        yield Finding("ok" if well else "note", "node", f"{name}: {message}")


def _cure(lack: str) -> str:
    cures = {
        "no calibration for": "calibrate the camera, or name its calibration with info_topic",
        "no TF from": "start odometry or SLAM, or name the fixed frame with world_frame",
        "depth is in": "turn on the driver's depth alignment, or its TF and depth calibration",
    }
    return next((cure for start, cure in cures.items() if lack.startswith(start)), "")
