"""The three nodes as `ocl up` starts them: their first result, their services, and their rest."""

from __future__ import annotations

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from std_srvs.srv import Trigger

from ocl_ros import srv
from ocl_ros.benchmarks.interfaces.inputs import Inputs, Timings
from ocl_ros.benchmarks.processes import ocl
from ocl_ros.nodes.launcher import nodes_running
from ocl_ros.nodes.probe import Listener, listening
from ocl_ros.sim.recording import INFO_TOPIC
from ocl_ros.values.configs import NODE_CONFIGS

_SETTLING, _IDLING = 6.0, 10.0  # seconds


def time_services(given: Inputs) -> Timings:
    timings = {}
    with listening(INFO_TOPIC) as heard:
        heard.follow_the_map()

        def call(name: str, kind: Any, /, **fields: object) -> None:
            timings[f"service {name}"] = 1000 * heard.call(kind, name.split(":")[0], fields)

        with _started("play", given.bag, "--loop", "--no-wait") as player:
            heard.until(lambda: heard.played)
            began = time.perf_counter()
            with _started("up", f"folder:={given.folder}", "autosave:=0"):
                heard.until(lambda: heard.counts["slots"])
                timings["ocl up, to the first slots: pixels"] = 1000 * (time.perf_counter() - began)
                heard.until(lambda: heard.counts["world_model"] > 2)
                call("teach: pixels", srv.Teach, name="thing", box=list(given.box))
                player.terminate()
                _pause(heard, 3)
                call("list_taught", srv.ListTaught)
                call("forget", srv.Forget, name="thing")
                call("load: objects", srv.Load, name=given.scene_file.stem)
                heard.until(lambda: len(heard.graph()[0]) == given.size.objects)
                _pause(heard, _SETTLING)
                call("ask: objects", srv.Ask, question="what is on the table?")
                call("set_goal: objects", srv.SetGoal, goal="find a cup")
                call("teach_room: objects", srv.TeachRoom, name="hall")
                _pause(heard, _SETTLING)
                call("save: objects", srv.Save, name="copy")
                _pause(heard, _SETTLING)
                call("reset: objects", Trigger)
    return timings


def idle_shares() -> dict[str, float]:
    """Each node's percent of a core, while no camera publishes."""
    with nodes_running({"autosave": "0"}) as nodes:
        time.sleep(_SETTLING)
        before = [_processor_seconds(node.pid) for node in nodes]
        time.sleep(_IDLING)
        spent = [_processor_seconds(n.pid) - then for n, then in zip(nodes, before, strict=True)]
    return {
        name: 100 * seconds / _IDLING for name, seconds in zip(NODE_CONFIGS, spent, strict=True)
    }


@contextmanager
def _started(*arguments: object) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(ocl(*arguments), stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


def _pause(heard: Listener, seconds: float) -> None:
    """So that one call's after-effects are not counted against the next."""
    end = time.monotonic() + seconds
    heard.until(lambda: time.monotonic() > end)


def _processor_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
