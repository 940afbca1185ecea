"""Starts the nodes as processes, where `ros2 launch` is absent."""

from __future__ import annotations

import importlib
import multiprocessing
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from ocl_ros.nodes import spin
from ocl_ros.values.configs import NODE_CONFIGS
from ocl_ros.values.errors import InputError
from ocl_ros.values.signals import Stop
from ocl_ros.values.starting import importing


def parse_assignments(words: Sequence[str]) -> dict[str, str]:
    """`name:=value` words: a node's parameter, `nodes`, `namespace`, `params_file` or `use_sim_time`."""
    known = {s.name for configs in NODE_CONFIGS.values() for c in configs for s in fields(c)}
    known |= {"nodes", "namespace", "params_file", "use_sim_time"}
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


def chosen_nodes(assignments: Mapping[str, str]) -> list[str]:
    names = assignments.get("nodes", " ".join(NODE_CONFIGS)).replace(",", " ").split()
    if not names or set(names) - set(NODE_CONFIGS):
        raise InputError(
            f"nodes is {assignments['nodes']!r}, but takes any of {','.join(NODE_CONFIGS)}"
        )
    return [name for name in NODE_CONFIGS if name in names]


def _arguments(node: str, assignments: Mapping[str, str]) -> list[str]:
    command = [node, "--ros-args"]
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


def start_node(node: str, assignments: Mapping[str, str]) -> subprocess.Popen[bytes]:
    return subprocess.Popen([sys.executable, "-m", spin.__name__, *_arguments(node, assignments)])


@contextmanager
def nodes_running(assignments: Mapping[str, str]) -> Iterator[list[subprocess.Popen[bytes]]]:
    processes = [start_node(node, assignments) for node in chosen_nodes(assignments)]
    try:
        yield processes
    finally:
        for process in processes:
            process.terminate()
        for process in processes:
            process.wait()


def run_nodes(assignments: Mapping[str, str]) -> int:
    """Until a signal comes or one of them ends; returns the exit status."""
    stop, names = Stop(), chosen_nodes(assignments)
    # Forked, the nodes load their libraries once and not three times. Torch's threads would not survive it.
    with importing():
        importlib.import_module(f"ocl_ros.nodes.{names[0]}")
    context: Any = multiprocessing.get_context("spawn" if "torch" in sys.modules else "fork")
    processes = []
    try:
        for name in () if stop.asked else names:
            processes.append(context.Process(target=_run, args=_arguments(name, assignments)))
            processes[-1].start()
        while all(process.is_alive() for process in processes) and not stop.wait(0.1):
            pass
    finally:
        # Again and again, since a node that has only just been forked can miss a signal.
        while alive := [process for process in processes if process.is_alive()]:
            for process in alive:
                process.terminate()
            alive[0].join(0.5)
    return int(not stop.asked and any(process.exitcode for process in processes))


def _run(name: str, *arguments: str) -> None:
    sys.argv[1:] = arguments
    spin.main(name)
