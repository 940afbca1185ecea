"""What the robot has been asked to find."""

from __future__ import annotations

import re
from collections.abc import Collection

from ocl_ros.values.errors import InputError
from ocl_ros.values.labels import UNKNOWN, canonical

MOST_LETTERS = 500
_IRREGULAR = {
    "people": "person",
    "someone": "person",
    "anyone": "person",
    "mice": "mouse",
    "shelves": "shelf",
}


def goal_label(text: str, labels: Collection[str]) -> str:
    """The first thing that a phrase such as "find a cup" names. An empty phrase is no goal."""
    if len(text) > MOST_LETTERS:
        raise InputError(f"a goal has at most {MOST_LETTERS} letters")
    words = re.findall(r"[^\W_]+", text.lower())
    found = ""
    for start in range(len(words)):
        names = (
            _label("_".join(words[start:end]), labels) for end in (start + 3, start + 2, start + 1)
        )
        name = next(filter(None, names), "")
        if found and not name:
            break
        found = name or found  # in "an orange cup" and "a table lamp", the last noun is the thing
        if "_" in name:
            break
    if text.strip() and not found:
        raise InputError(
            f"{text!r} names nothing that can be seen; try 'find a cup', or an empty goal"
        )
    return found


def _label(name: str, labels: Collection[str]) -> str:
    forms = (name, _IRREGULAR.get(name, name), name.removesuffix("s"), name.removesuffix("es"))
    return next((n for n in map(canonical, forms) if n in labels and n != UNKNOWN), "")
