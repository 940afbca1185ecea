"""Each stage has one frozen config, the source of its ROS parameters, options and reference."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from ocl_ros.values.errors import InputError

T = TypeVar("T")


def setting(
    default: T,
    about: str,
    *,
    within: tuple[float, float] | None = None,
    choices: tuple[str, ...] = (),
    live: bool = False,
) -> T:
    """A `live` setting can be changed while its node runs."""
    metadata = {"about": about, "within": within, "choices": choices, "live": live}
    return field(default=default, metadata=metadata)


def allowed(metadata: Any) -> str:
    """The values that a setting takes, in words; empty if any will do."""
    if metadata["within"]:
        return "{:g} to {:g}".format(*metadata["within"])
    return ", ".join(metadata["choices"])


@dataclass(frozen=True)
class Settings:
    def __post_init__(self) -> None:
        for spec in fields(self):
            value, within, choices = (
                getattr(self, spec.name),
                spec.metadata["within"],
                spec.metadata["choices"],
            )
            if (within and not within[0] <= value <= within[1]) or (
                choices and value not in choices
            ):
                raise InputError(f"{spec.name} is {value!r}, but takes {allowed(spec.metadata)}")
