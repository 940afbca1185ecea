"""What the three nodes share: the lifecycle, parameters, publishing and diagnostics."""

from __future__ import annotations

import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import fields
from functools import partial
from typing import Any, ClassVar

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.qos import DurabilityPolicy, QoSProfile

from ocl_ros.nodes.losses import Losses
from ocl_ros.nodes.parameter_names import check_names
from ocl_ros.nodes.parameters import S, config_from, declare
from ocl_ros.values.configs import NODE_CONFIGS
from ocl_ros.values.errors import OclError
from ocl_ros.values.frame import SECOND
from ocl_ros.wire.building import Fields, live_message
from ocl_ros.wire.common import header_fields

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STATIC_TF = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_STALE = 2.5  # seconds with no result
_FORGET = 30.0  # seconds for which a warning must have been absent to be logged again


class StageNode(LifecycleNode):
    """Configuring builds the stage and its publishers; activating subscribes to its inputs."""

    OUTPUTS: ClassVar[dict[str, tuple[Any, Any]]]  # topic: message class and QoS

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._configs = NODE_CONFIGS[name]
        self._outputs: dict[str, Any] = {}
        self._undo: list[Callable[[], object]] = []  # what deactivating releases
        self._results, self._last_result, self._last_report = 0, 0.0, time.monotonic()
        self._said: dict[str, float] = {}  # when each warning last held
        self._age: float | None = None  # of the data in the last message, when it was sent
        self._working = False  # whether there has been a result since activating
        self._losses = Losses()
        self._steady = Clock(clock_type=ClockType.STEADY_TIME)  # ticks while /clock is paused
        given = {key: parameter.value for key, parameter in self._parameter_overrides.items()}
        check_names(name, self.get_fully_qualified_name(), given, sys.argv)
        for config in self._configs:
            config_from(config, given)  # first, since it says what is wrong more plainly than rclpy
            declare(self, config)
        service = self._service_change_state
        service.callback = partial(self._change_state, service.callback)
        self.add_on_set_parameters_callback(self._check_parameters)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)

    def acquire(self) -> None:
        """Builds the stage."""
        raise NotImplementedError

    def release(self) -> None:
        """Lets go of what the stage holds outside this process."""

    def connect(self) -> None:
        """Starts its inputs, with `listen`, `serve`, `every` and `until_inactive`."""
        raise NotImplementedError

    def waiting_for(self) -> str:
        raise NotImplementedError

    def health(self) -> tuple[list[str], dict[str, str]]:
        """Present warnings, and figures for the diagnostics."""
        return [], {}

    def retune(self, values: dict[str, Any]) -> None:
        """Takes all parameters after a live one has changed."""

    def on_configure(self, _: Any) -> TransitionCallbackReturn:
        try:
            self.acquire()
        except (OclError, OSError) as error:
            self.get_logger().error(str(error))
            return TransitionCallbackReturn.FAILURE
        except Exception:  # which rclpy would swallow
            self.get_logger().error(traceback.format_exc())
            return TransitionCallbackReturn.FAILURE
        self._outputs = {
            t: self.create_publisher(kind, t, qos) for t, (kind, qos) in self.OUTPUTS.items()
        }
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, _: Any) -> TransitionCallbackReturn:
        self._last_result = self._last_report = time.monotonic()
        self._results, self._age, self._working = 0, None, False
        try:
            self.connect()
            self.every(1.0, self._report)
        except Exception:  # which rclpy would swallow
            self.get_logger().error(traceback.format_exc())
            self.on_deactivate(None)
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, _: Any) -> TransitionCallbackReturn:
        while self._undo:
            self._undo.pop()()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, _: Any) -> TransitionCallbackReturn:
        if self._outputs:
            self.release()
        while self._outputs:
            self.destroy_publisher(self._outputs.popitem()[1])
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: Any) -> TransitionCallbackReturn:
        self.on_deactivate(state)
        return self.on_cleanup(state)

    def until_inactive(self, undo: Callable[[], object]) -> None:
        self._undo.append(undo)

    def listen(self, kind: Any, topic: str, callback: Callable[[Any], None], qos: Any) -> None:
        subscription = self.create_subscription(
            kind, topic, callback, qos, event_callbacks=self._losses.callbacks()
        )
        self.until_inactive(lambda: self.destroy_subscription(subscription))

    def publisher(self, kind: Any, topic: str, qos: Any) -> Any:
        """For what only passes between the nodes, while this one is active."""
        publisher = self.create_publisher(kind, topic, qos)
        self.until_inactive(lambda: self.destroy_publisher(publisher))
        return publisher

    def serve(self, kind: Any, name: str, handler: Callable[[Any], str | Fields]) -> None:
        """The handler returns the answer's fields, or only its `message`; an error is the `message` too."""

        def answer(request: Any, response: Any) -> Any:
            try:
                result = handler(request)
            except (OclError, OSError) as error:
                response.message = str(error)
                return response
            found = {"message": result} if isinstance(result, str) else result
            return live_message(kind.Response, found | {"success": True})

        service = self.create_service(kind, name, answer)
        self.until_inactive(lambda: self.destroy_service(service))

    def every(self, seconds: float, callback: Callable[[], None]) -> None:
        timer = self.create_timer(seconds, callback, clock=self._steady)
        self.until_inactive(lambda: self.destroy_timer(timer))

    def config(self, kind: type[S]) -> S:
        return config_from(kind, self._values())

    def wanted(self, topic: str) -> bool:
        return bool(self._outputs[topic].get_subscription_count())

    def send(self, topic: str, message: Fields) -> None:
        self._outputs[topic].publish(live_message(self.OUTPUTS[topic][0], message))
        if stamp := message.get("header", {}).get("stamp"):
            taken = stamp["sec"] * SECOND + stamp["nanosec"]
            self._age = (self.get_clock().now().nanoseconds - taken) / SECOND if taken else None

    def count_result(self) -> None:
        self._results, self._last_result = self._results + 1, time.monotonic()
        self._working = True

    def _change_state(self, change: Callable[[Any, Any], Any], request: Any, response: Any) -> Any:
        """rclpy lets a transition that the present state does not have end the process."""
        try:
            return change(request, response)
        except rclpy_implementation.RCLError:
            state = self._state_machine.current_state[1]
            self.get_logger().warning(f"refused transition {request.transition.id} while {state}")
            response.success = False
            return response

    def _values(self) -> dict[str, Any]:
        return {s.name: self.get_parameter(s.name).value for c in self._configs for s in fields(c)}

    def _check_parameters(self, parameters: list[Any]) -> SetParametersResult:
        changes = {parameter.name: parameter.value for parameter in parameters}
        fixed = [
            s.name
            for c in self._configs
            for s in fields(c)
            if s.name in changes and not s.metadata["live"]
        ]
        if fixed and self._outputs:
            return SetParametersResult(reason=f"{fixed[0]} can be set only before configuring")
        try:
            for config in self._configs:
                config_from(config, self._values() | changes)
        except OclError as error:
            return SetParametersResult(reason=str(error))
        if self._outputs:
            self.retune(self._values() | changes)
        return SetParametersResult(successful=True)

    def _report(self) -> None:
        now, (warnings, own) = time.monotonic(), self.health()
        level = DiagnosticStatus.WARN if warnings else DiagnosticStatus.OK
        waiting = self.waiting_for() if now - self._last_result > _STALE else ""
        awaited = waiting or ("nothing" if self._working else self.waiting_for())
        if waiting:
            level, warnings = DiagnosticStatus.STALE, [f"waiting for {waiting}", *warnings]
        self._said = {text: when for text, when in self._said.items() if now - when < _FORGET}
        for warning in warnings:
            if warning not in self._said:
                self.get_logger().warning(warning)
            self._said[warning] = now
        values = {
            "rate": f"{self._results / (now - self._last_report):.1f}",
            "age": "unknown" if self._age is None else f"{self._age:.3f}",
            "dropped": str(self._losses.count),
            "device": "cpu",
            "waiting_for": awaited,
        } | own
        self._results, self._last_report = 0, now
        status = {
            "level": level,
            "name": self.get_fully_qualified_name(),
            "message": "; ".join(warnings) or ("running" if self._working else "starting"),
            "values": [{"key": key, "value": value} for key, value in values.items()],
        }
        header = header_fields(self.get_clock().now().nanoseconds, "")
        self._diagnostics.publish(
            live_message(DiagnosticArray, {"header": header, "status": [status]})
        )
