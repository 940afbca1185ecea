"""A config dataclass as ROS parameters."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

from rcl_interfaces.msg import ParameterDescriptor

from ocl_ros.values.errors import InputError
from ocl_ros.values.settings import Settings, allowed

S = TypeVar("S", bound=Settings)


def declare(node: Any, config: type[Settings]) -> None:
    for spec in fields(config):
        # Typed by `config_from`, which takes 2 for 2.0 and says what is wrong in plain words.
        about = ParameterDescriptor(
            description=spec.metadata["about"],
            additional_constraints=allowed(spec.metadata),
            dynamic_typing=True,
        )
        node.declare_parameter(spec.name, spec.default, about)


def config_from(config: type[S], values: Mapping[str, Any]) -> S:
    """`values` may hold other configs' settings too."""
    given = {}
    for spec in fields(config):
        value, kind = values.get(spec.name, spec.default), type(spec.default)
        given[spec.name] = float(value) if (kind, type(value)) == (float, int) else value
        if type(given[spec.name]) is not kind:
            raise InputError(f"{spec.name} is {value!r}, but takes a {kind.__name__}")
    return config(**given)
