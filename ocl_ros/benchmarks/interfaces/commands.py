"""Each command as a process of its own, from its start to its end."""

from __future__ import annotations

import json
import subprocess
import time
from collections.abc import Sequence

from ocl_ros.benchmarks.interfaces.inputs import Inputs, Timings
from ocl_ros.benchmarks.processes import ocl
from ocl_ros.values.errors import OclError


def time_commands(given: Inputs) -> Timings:
    out, scene = given.folder / "out", given.scene_file
    commands: dict[str, list[object]] = {
        "--help": ["--help"],
        "fetch, with a warm cache": ["fetch"],
        "doctor": ["doctor", "--seconds", 0],
        "photos: pixels": ["photos", given.photo, "--out", out],
        "photos: photos": ["photos", given.photos, "--out", out],
        "run, 90 frames: pixels": ["run", given.bag, "--out", out],
        "classify: objects": ["classify", scene],
        "ask: objects": ["ask", scene, "what is on the table?"],
        "teach-room: objects": ["teach-room", "hall", scene],
        "teach: pixels": ["teach", "thing", given.photo, "--box", *given.box],
        "taught": ["taught"],
        "forget": ["forget", "thing"],
    }
    return {f"ocl {name}": _ms(arguments) for name, arguments in commands.items()}


def offline_rate(given: Inputs) -> float:
    """In frames a second, as `ocl run` reports it."""
    _ms(["run", given.bag, "--out", given.folder / "out"])
    run = json.loads((given.folder / "out/run.json").read_text())
    return float(run["frames"] / run["seconds"])


def _ms(arguments: Sequence[object]) -> float:
    began = time.perf_counter()
    result = subprocess.run(ocl(*arguments), capture_output=True, text=True, check=False)
    if result.returncode:
        raise OclError(f"`ocl {arguments[0]}` failed: {result.stderr.strip()}")
    return 1000 * (time.perf_counter() - began)
