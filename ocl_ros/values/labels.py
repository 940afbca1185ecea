"""The names of objects and rooms, and distributions over them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import yaml

from ocl_ros.values.errors import InputError
from ocl_ros.values.folders import home_folder

Distribution = Mapping[str, float]

UNKNOWN = "unknown"
OBJECTS = (
    "bag", "basket", "bed", "bench", "bicycle", "board", "book", "bottle", "bowl", "box",
    "cabinet", "cat", "ceiling_light", "chair", "clock", "coffee_table", "counter", "cup",
    "curtain", "cutlery", "desk", "dishwasher", "dog", "door", "faucet", "fruit", "keyboard",
    "lamp", "laptop", "microwave", "mirror", "mouse", "nightstand", "oven", "person", "phone",
    "picture", "pillow", "plant", "plate", "range_hood", "refrigerator", "remote", "rug",
    "screen", "shelf", "sink", "sofa", "stool", "suitcase", "table", "toilet", "towel", "vase",
    "window",
)  # fmt: skip
ROOMS = (
    "bathroom", "bedroom", "boardroom", "cafe", "classroom", "copy_room", "corridor",
    "dining_room", "kitchen", "library", "living_room", "lounge", "office", "theater",
)  # fmt: skip
SEATED_ROOMS = ("boardroom", "cafe", "classroom", "lounge", "theater")
REGIONS = frozenset({"floor", "wall", "ceiling"})
SEATS = frozenset({"chair", "sofa", "bench", "stool"})
TABLES = frozenset({"table", "desk", "coffee_table"})
SURFACES = TABLES | {"counter", "nightstand"}
STANDING = SEATS | TABLES | {"bed", "nightstand", "person", "refrigerator", "toilet"}
MOVING = frozenset({"person", "cat", "dog"})


def best(distribution: Distribution) -> tuple[str, float]:
    """The likeliest label and its score."""
    label = max(distribution, key=distribution.__getitem__, default=UNKNOWN)
    return label, distribution.get(label, 0.0)


def canonical(name: str) -> str:
    """Our label for a name from any vocabulary; one with no synonym is only respelled."""
    name = snake_case(name)
    return _synonyms().get(name, name)


def snake_case(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


@cache
def _synonyms() -> dict[str, str]:
    table: dict[str, str] = {}
    for path in (Path(__file__).with_name("synonyms.yaml"), home_folder() / "synonyms.yaml"):
        if not path.exists():
            continue
        try:
            for label, names in (yaml.safe_load(path.read_bytes()) or {}).items():
                for name in [names] if isinstance(names, str) else names:
                    table[snake_case(name)] = snake_case(label)
        except (yaml.YAMLError, AttributeError, TypeError) as error:
            raise InputError(f"{path} must hold lines like 'sofa: [couch, settee]'") from error
    return table
