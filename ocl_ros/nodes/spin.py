"""Runs one node, which activates itself, until a signal comes.

ROS is imported only once the signals are handled, so that an early Ctrl-C is as quiet as a late one.
"""

from __future__ import annotations

import importlib
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ocl_ros.values.errors import InputError, OclError
from ocl_ros.values.signals import Stop
from ocl_ros.values.starting import importing

NAMESPACE = "/ocl"
_CLASSES = {
    "perception": "PerceptionNode",
    "scene_graph": "SceneGraphNode",
    "context": "ContextNode",
}


@contextmanager
def ros_running(arguments: list[str]) -> Iterator[Stop]:
    stop = Stop()
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    try:
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        reason = re.sub(r",? at \S+:\d+", "", " ".join(str(error).split()))  # rcl's source lines
        raise InputError(reason) from error
    try:
        yield stop
    finally:
        rclpy.shutdown()


def _spin(name: str, stop: Stop) -> None:
    with importing():
        from rclpy.executors import SingleThreadedExecutor
        from rclpy.lifecycle import TransitionCallbackReturn

        from ocl_ros.values.pools import confine_pools

        module = importlib.import_module(f"ocl_ros.nodes.{name}")
    node = getattr(module, _CLASSES[name])(name)
    confine_pools()
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        for step in (node.trigger_configure, node.trigger_activate):
            if step() != TransitionCallbackReturn.SUCCESS:
                sys.exit(1)
        while not stop.asked:
            executor.spin_once(0.25)
    finally:
        node.on_shutdown(None)
        node.destroy_node()


def main(name: str) -> None:
    try:
        # The first matching rule wins, so a namespace that the user gives comes before ours.
        with ros_running([*sys.argv, "--ros-args", "-r", f"__ns:={NAMESPACE}"]) as stop:
            _spin(name, stop)
    except OclError as error:
        sys.exit(f"{name}: {error}")


if __name__ == "__main__":
    main(sys.argv[1])
