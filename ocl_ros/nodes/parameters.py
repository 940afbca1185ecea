"""A config dataclass as ROS parameters."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor

from ocl_ros.values.errors import InputError
from ocl_ros.values.settings import Settings, allowed

S = TypeVar("S", bound=Settings)
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def declare(node: Any, config: type[Settings]) -> None:
    for spec in fields(config):
        # Typed by `config_from`, which takes 2 for 2.0 and says what is wrong in plain words.
        about = ParameterDescriptor(
            description=spec.metadata["about"],
            additional_constraints=allowed(spec.metadata),
            dynamic_typing=True,
        )
        low, high = spec.metadata["within"] or (0, 0)
        if low < high and isinstance(spec.default, float):
            about.floating_point_range = [
                FloatingPointRange(from_value=float(low), to_value=float(high))
            ]
        elif low < high:
            about.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
        node.declare_parameter(spec.name, spec.default, about)


def config_from(config: type[S], values: Mapping[str, Any]) -> S:
    """`values` may hold other configs' settings too."""
    given = {}
    for spec in fields(config):
        value, kind = values.get(spec.name, spec.default), type(spec.default)
        given[spec.name] = float(value) if (kind, type(value)) == (float, int) else value
        if type(given[spec.name]) is not kind:
            raise InputError(f"{spec.name} is {value!r}, but takes {_KINDS[kind]}")
    return config(**given)
