"""ROS ignores a parameter that no node declares. Here a mistyped name is an error."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import fields
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml

from ocl_ros.values.configs import NODE_CONFIGS
from ocl_ros.values.errors import InputError

_NAMES = {
    node: [spec.name for config in configs for spec in fields(config)]
    for node, configs in NODE_CONFIGS.items()
}
_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides.")


def check_names(kind: str, full_name: str, given: Collection[str], argv: Sequence[str]) -> None:
    """`given` are the names that ROS hands to the node `full_name`, from files and from -p."""
    shared = set()
    for file in (Path(b) for a, b in pairwise(argv) if a == "--params-file"):
        try:
            sections = dict(_sections(yaml.load(file.read_bytes(), yaml.BaseLoader), ""))
        except yaml.YAMLError as error:
            raise InputError(f"{file} is not YAML: {' '.join(str(error).split())}") from error
        _check_sections(file, sections, full_name)
        shared |= {name for key, names in sections.items() if key[-1] == "*" for name in names}
    # A section for every node may hold what is meant for the other two.
    shared &= {name for names in _NAMES.values() for name in names}
    for name in given:
        if name not in _NAMES[kind] and name not in shared and not name.startswith(_ROS_OWN):
            close = get_close_matches(name, _NAMES[kind], 1)
            hint = f"did you mean {close[0]}?" if close else f"there are {', '.join(_NAMES[kind])}"
            raise InputError(f"there is no parameter {name}; {hint}")


def _sections(tree: Any, path: str) -> Iterator[tuple[str, Iterable[str]]]:
    """Each node's full name or pattern, which may be nested, and its parameters."""
    for key, branch in tree.items() if isinstance(tree, dict) else ():
        if key == "ros__parameters":
            yield path, branch
        else:
            yield from _sections(branch, f"{path}/{key.strip('/')}")


def _check_sections(file: Path, sections: Collection[str], full_name: str) -> None:
    """A file may be shared with other nodes, so only a near miss is refused."""
    name = full_name.rpartition("/")[2]
    named = {section: section.rpartition("/")[2] for section in sections}
    if any(last == name and section != f"/{name}" for section, last in named.items()):
        return
    for section, last in named.items():
        near = last != name and get_close_matches(last, [name], cutoff=0.87)
        if near or section == f"/{name}" != full_name:
            raise InputError(f"{section[1:]} in {file} does not name {full_name}; write /**/{name}")
