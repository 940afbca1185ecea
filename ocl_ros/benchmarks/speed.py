"""Frame rate and memory on a recording."""

from __future__ import annotations

import itertools
import math
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ocl_ros.benchmarks.contenders import Contender
from ocl_ros.benchmarks.processes import ocl
from ocl_ros.camera.recordings import open_recording
from ocl_ros.values.configs import CameraConfig, PerceptionConfig
from ocl_ros.values.errors import OclError

_WARM_UP = 3
_PEER_SHARE = 0.1  # of the frames, which all cost a detector the same


def frame_rate(contender: Contender, recording: Path, frames: int) -> float:
    """Over the first `frames`, from reading the first to the last result, after a warm-up."""
    for count in (min(_WARM_UP, frames), frames):
        with open_recording(recording, CameraConfig()) as sources:
            began = time.perf_counter()
            done = contender.process(itertools.islice(sources, count))
            seconds = time.perf_counter() - began
    return done / seconds


def rate_beside(
    contender: Contender, peer: Contender, recording: Path, frames: int, rounds: int
) -> tuple[float, float]:
    """The median frame rate, and ratio to the peer's just before and after: a machine's speed drifts."""
    few = math.ceil(frames * _PEER_SHARE)
    rates, peers = [], [frame_rate(peer, recording, few)]
    for _ in range(rounds):
        rates.append(frame_rate(contender, recording, frames))
        peers.append(frame_rate(peer, recording, few))
    ratios = [2 * rate / sum(peers[n : n + 2]) for n, rate in enumerate(rates)]
    return statistics.median(rates), statistics.median(ratios)


def peak_megabytes(recording: Path, config: PerceptionConfig) -> float:
    """Of `ocl run` over the whole recording, in a process of its own."""
    # Started by a small process, since Linux counts the parent's size at the fork as the child's.
    watcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    with tempfile.TemporaryDirectory() as folder:
        command = ocl("run", recording, "--out", folder, "--device", config.device)
        command += ["--model", config.model, "--threads", str(config.threads)]
        result = subprocess.run(
            [sys.executable, "-c", watcher, *command], capture_output=True, check=False
        )
    if result.returncode:
        raise OclError(f"`ocl run` failed on {recording}")
    return int(result.stdout) / (1e6 if sys.platform == "darwin" else 1e3)
