"""Runs one node, which activates itself, until a signal comes."""

from __future__ import annotations

import importlib
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

NAMESPACE = "/ocl"
_CLASSES = {
    "perception": "PerceptionNode",
    "scene_graph": "SceneGraphNode",
    "context": "ContextNode",
}


@contextmanager
def ros_running(arguments: list[str]) -> Iterator[threading.Event]:
    """The event is set by SIGINT or SIGTERM; further signals do not cut the clean-up short."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield stop
    finally:
        rclpy.shutdown()


def main(name: str) -> None:
    # The first matching rule wins, so a namespace that the user gives comes before ours.
    with ros_running([*sys.argv, "--ros-args", "-r", f"__ns:={NAMESPACE}"]) as stop:
        node = getattr(importlib.import_module(f"ocl_ros.nodes.{name}"), _CLASSES[name])(name)
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        try:
            node.trigger_configure()
            if node.failure:
                sys.exit(1)
            node.trigger_activate()
            while not stop.is_set():
                executor.spin_once(0.25)
        finally:
            node.on_shutdown(None)
            node.destroy_node()


if __name__ == "__main__":
    main(sys.argv[1])
