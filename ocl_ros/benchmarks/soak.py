"""The three nodes live on a looped bag, with the camera unplugged and each node killed in turn."""

from __future__ import annotations

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import numpy as np

from ocl_ros.benchmarks.processes import ocl, use_own_domain
from ocl_ros.nodes.launcher import start_node
from ocl_ros.nodes.probe import Listener, listening
from ocl_ros.values.configs import NODE_CONFIGS
from ocl_ros.values.errors import OclError

CAMERA = "camera"
# Shares of the run. The faults come early, so that one life of each node is long enough to leak.
_FAULTS = {CAMERA: 0.12, "perception": 0.18, "scene_graph": 0.24, "context": 0.3}
_WARM = 0.45
_UNPLUGGED = 5.0  # seconds
_RECOVERY = 60.0  # seconds that a node gets to give results again


@dataclass
class Soak:
    timeline: dict[str, dict[str, float]] = field(default_factory=dict)  # by tenth of the run
    memory: dict[str, dict[str, float]] = field(default_factory=dict)  # by node
    faults: dict[str, dict[str, float]] = field(default_factory=dict)


def soak(
    bag: Path,
    info_topic: str,
    settings: Mapping[str, str],
    seconds: float,
    say: Callable[[str], None],
) -> Soak:
    use_own_domain()
    with tempfile.TemporaryDirectory() as folder, listening(info_topic) as heard:
        heard.follow_the_map()
        # A short run would otherwise kill the graph before its first full autosave.
        own = {"folder": folder, "autosave": str(min(10.0, seconds / 60))}
        rig = _Rig(bag, {**settings, **own}, heard)
        try:
            return rig.run(seconds, say)
        finally:
            for process in rig.processes.values():
                process.terminate()
            for process in rig.processes.values():
                process.wait()


class _Rig:
    def __init__(self, bag: Path, settings: Mapping[str, str], heard: Listener) -> None:
        self._bag, self._settings, self._heard = bag, settings, heard
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self._samples: list[tuple[float, dict[str, float]]] = []  # one a second

    def run(self, seconds: float, say: Callable[[str], None]) -> Soak:
        for name in (*NODE_CONFIGS, CAMERA):
            self._start(name)
        self._await_results()
        result, began = Soak(), time.monotonic()
        for name, share in _FAULTS.items():
            self._watch(began + share * seconds)
            say(f"Unplugging the {name}" if name == CAMERA else f"Killing {name}")
            result.faults[name] = self._break(name)
        warm = max(began + _WARM * seconds, time.monotonic() + 0.1 * seconds)
        self._watch(end := max(began + seconds, warm + 0.3 * seconds))
        edges = np.linspace(began, end, 11)
        for start, stop in pairwise(edges):
            row = self._medians(start, stop)
            ages = [1000 * age for when, age in self._heard.ages if start <= when < stop]
            row["median age, ms"] = float(np.median(ages or [np.nan]))
            row["frames/s"] = len(ages) / (stop - start)
            result.timeline[f"{(stop - began) / 60:.1f}"] = row
        span = (end - warm) / 5
        first, last = self._medians(warm, warm + span), self._medians(end - span, end)
        for name in NODE_CONFIGS:
            before, after = (row.get(f"{name}, MB", np.nan) for row in (first, last))
            growth = 100 * (after / before - 1)
            result.memory[name] = {
                "MB after warm-up": before,
                "MB at the end": after,
                "growth, %": growth,
            }
        return result

    def _start(self, name: str) -> None:
        play = ocl("play", self._bag, "--loop")
        self.processes[name] = (
            subprocess.Popen(play) if name == CAMERA else start_node(name, self._settings)
        )

    def _break(self, name: str) -> dict[str, float]:
        before, epoch = self._heard.graph()
        process = self.processes.pop(name)
        process.kill()
        process.wait()
        self._watch(time.monotonic() + (_UNPLUGGED if name == CAMERA else 1.0))
        began = time.monotonic()
        self._start(name)
        self._await_results()
        after, same = self._heard.graph()
        return {
            "back after, s": time.monotonic() - began,
            "objects before": len(before),
            "with the same id after": len(before & after) if epoch == same else 0,
            "with a new id": len(after - before),
        }

    def _await_results(self) -> None:
        """Until a new frame has been all the way round."""
        deadline = time.monotonic() + _RECOVERY
        for topic in ("slots", "scene_graph", "scene_graph", "world_model"):
            count = self._heard.counts[topic]
            while self._heard.counts[topic] == count:
                if time.monotonic() > deadline:
                    raise OclError(f"nothing came on {topic} for {_RECOVERY:.0f} s")
                self._spin()

    def _watch(self, until: float) -> None:
        while time.monotonic() < until:
            self._spin()

    def _spin(self) -> None:
        if not self._heard.spin():
            raise OclError("the soak was interrupted")
        for name, process in self.processes.items():
            if process.poll() is not None:
                raise OclError(f"{name} ended by itself, with status {process.returncode}")
        if not self._samples or time.monotonic() - self._samples[-1][0] >= 1:
            row = {
                f"{name}, MB": _resident(process.pid)
                for name, process in self.processes.items()
                if name != CAMERA
            }
            self._samples.append(
                (time.monotonic(), {"objects": len(self._heard.graph()[0]), **row})
            )

    def _medians(self, start: float, stop: float) -> dict[str, float]:
        rows = [row for when, row in self._samples if start <= when < stop]
        names = dict.fromkeys(name for row in rows for name in row)
        return {
            name: float(np.median([row[name] for row in rows if name in row])) for name in names
        }


def _resident(pid: int) -> float:
    """In MB."""
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
