"""The three nodes and the player as separate processes on the same cores, over DDS."""

from __future__ import annotations

import subprocess
from pathlib import Path

import numpy as np

from ocl_ros.benchmarks.processes import ocl, use_own_domain
from ocl_ros.camera.bags import Bag, BagCamera
from ocl_ros.nodes.launcher import nodes_running
from ocl_ros.values.configs import CameraConfig, PerceptionConfig
from ocl_ros.values.errors import InputError

CAMERA_RATE = 30.0
_SETTLING = 1.0  # seconds


def live_figures(path: Path, config: PerceptionConfig) -> dict[str, float]:
    """The bag is played at whatever speed makes it a 30 Hz camera."""
    with Bag(path) as bag:
        camera = BagCamera(bag, CameraConfig())
        stamps = [capture.stamp for capture in camera]
    if len(stamps) < 3 * CAMERA_RATE or not camera.topics.info:
        raise InputError(f"{path} needs a calibration topic and at least 90 frames")
    speed = CAMERA_RATE * float(np.median(np.diff(stamps))) / 1e9
    use_own_domain()
    from ocl_ros.nodes.probe import watch

    settings = {
        name: str(getattr(config, name)) for name in ("device", "preset", "model", "threads")
    }
    settings["autosave"] = "0"  # the robot's own map is neither restored nor replaced
    command = ocl("play", path, "--rate", speed)
    with nodes_running(settings) as nodes, subprocess.Popen(command) as player:
        try:
            played, answered = watch(
                camera.topics.info, lambda: all(p.poll() is None for p in (player, *nodes))
            )
        finally:
            player.terminate()
    began = min(played.values(), default=0) + _SETTLING
    times = np.array([(played[s], t) for s, t in answered.items() if played.get(s, 0) > began])
    if len(times) < 2:
        raise InputError(f"the nodes gave no results for {path}")
    ages = 1000 * (times[:, 1] - times[:, 0])
    return {
        "frames/s": (len(times) - 1) / float(np.ptp(times[:, 1])),
        "median age, ms": float(np.median(ages)),
        "p95 age, ms": float(np.percentile(ages, 95)),
    }
