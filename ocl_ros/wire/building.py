"""Messages are written once, as nested dicts of their fields, and built here for rclpy or a bag."""

from __future__ import annotations

import array
import importlib
import re
from functools import cache
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys.store import Typestore

Fields = dict[str, Any]


def live_message(kind: Any, fields: Fields) -> Any:
    """An instance of a generated message class. Sequences of numbers come as typed numpy arrays."""
    made = {}
    for name, value in fields.items():
        if isinstance(value, dict):
            made[name] = live_message(field_class(kind, name), value)
        elif isinstance(value, np.ndarray):
            # rclpy takes an array.array as it is, but checks anything else item by item.
            made[name] = array.array(value.dtype.char, value.tobytes())
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            made[name] = [live_message(field_class(kind, name), item) for item in value]
        else:
            made[name] = value
    return kind(**made)


@cache
def field_class(kind: Any, name: str) -> Any:
    package, message = re.findall(r"(\w+)/(\w+)", kind.get_fields_and_field_types()[name])[0]
    return getattr(importlib.import_module(f"{package}.msg"), message)


def bag_message(types: Typestore, kind: str, fields: Fields) -> Any:
    """An instance of a rosbags class, with what is left out at its default."""
    if kind == "geometry_msgs/msg/Quaternion":  # the one whose default is not all zero
        fields = {"w": 1.0} | fields
    made = {
        name: _bag_value(types, spec, fields.get(name)) for name, spec in types.fielddefs[kind][1]
    }
    return types.types[kind](**made)


def _bag_value(types: Typestore, spec: Any, value: Any) -> Any:
    nodetype, details = spec
    if nodetype == Nodetype.NAME:
        return bag_message(types, details, value or {})
    if nodetype == Nodetype.BASE:
        return value or ("" if details[0] == "string" else 0)
    item, length = details
    values = [None] * (length if nodetype == Nodetype.ARRAY else 0) if value is None else value
    if item[0] == Nodetype.NAME or item[1][0] == "string":
        return [_bag_value(types, item, each) for each in values]
    return (
        np.zeros(len(values), item[1][0])
        if value is None
        else np.asarray(value, item[1][0]).ravel()
    )
