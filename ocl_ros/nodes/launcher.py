"""Starts the three nodes as processes, where `ros2 launch` is absent."""

from __future__ import annotations

import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path

from ocl_ros.values.configs import NODE_CONFIGS
from ocl_ros.values.errors import InputError


def parse_assignments(words: Sequence[str]) -> dict[str, str]:
    """`name:=value` words: a node's parameter, `namespace`, `params_file` or `use_sim_time`."""
    known = {s.name for configs in NODE_CONFIGS.values() for c in configs for s in fields(c)}
    known |= {"namespace", "params_file", "use_sim_time"}
    assignments = {}
    for word in words:
        name, sign, assignments[name] = word.partition(":=")
        if not sign or name not in known:
            raise InputError(
                f"{word!r} is not name:=value with a name from {', '.join(sorted(known))}"
            )
    if "params_file" in assignments and not Path(assignments["params_file"]).is_file():
        raise InputError(f"{assignments['params_file']} does not exist")
    return assignments


def _command(node: str, assignments: Mapping[str, str]) -> list[str]:
    command = [sys.executable, "-m", "ocl_ros.nodes.spin", node, "--ros-args"]
    if "namespace" in assignments:
        command += ["-r", f"__ns:=/{assignments['namespace'].strip('/')}"]
    if "params_file" in assignments:
        command += ["--params-file", assignments["params_file"]]
    for name in (
        "use_sim_time",
        *(s.name for config in NODE_CONFIGS[node] for s in fields(config)),
    ):
        if assignments.get(name):
            command += ["-p", f"{name}:={assignments[name]}"]
    return command


@contextmanager
def nodes_running(assignments: Mapping[str, str]) -> Iterator[list[subprocess.Popen[bytes]]]:
    processes = [subprocess.Popen(_command(node, assignments)) for node in NODE_CONFIGS]
    try:
        yield processes
    finally:
        for process in processes:
            process.terminate()
        for process in processes:
            process.wait()


def run_nodes(assignments: Mapping[str, str]) -> int:
    """Until a signal comes or one of them ends; returns the exit status."""
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: signals.append(number))
    with nodes_running(assignments) as processes:
        while not signals and all(process.poll() is None for process in processes):
            time.sleep(0.1)
    return int(not signals and any(process.returncode for process in processes))
