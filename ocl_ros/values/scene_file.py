"""The scene file: networkx node-link JSON. docs/formats.md describes it."""

from __future__ import annotations

import json
import math
import re
from pathlib import Path
from typing import Any, get_args

import numpy as np

from ocl_ros.values.errors import InputError
from ocl_ros.values.folders import replacing
from ocl_ros.values.frame import SECOND
from ocl_ros.values.geometry import Box, make_pose, quaternion_of
from ocl_ros.values.labels import UNKNOWN, Distribution, canonical, snake_case
from ocl_ros.values.scene import Kind, Node, Relation, SceneGraph

VERSION = 1
MAX_BYTES = 300_000_000
MAX_NODES, MAX_EDGES = 100_000, 1_000_000
_ENDS = ("source", "target", "other")
_LONGEST_NAME = 200
_LARGEST = 1e12  # past any coordinate or time, and far from overflow


def write_scene(scene: SceneGraph, path: Path, restart: dict[str, Any] | None = None) -> None:
    """`restart` is what the map needs, beyond the scene, to go on from here."""
    about = {"fixed": scene.fixed, "look": _rounded(scene.look)}
    if scene.observer is not None:
        pose = (*scene.observer[:3, 3].tolist(), *quaternion_of(scene.observer).tolist())
        about["observer"] = _rounded(pose)
    document = {
        "version": VERSION,
        "frame": scene.frame or None,
        "directed": True,
        "multigraph": True,
        "graph": about | ({"restart": restart} if restart else {}),
        "nodes": [node_record(node) for node in scene.nodes],
        "edges": [_edge_record(edge) for edge in scene.edges],
    }
    text = json.dumps(document, allow_nan=False) + "\n"
    if len(text) > MAX_BYTES or len(scene.nodes) > MAX_NODES or len(scene.edges) > MAX_EDGES:
        raise InputError(f"{path} was not written: the map is past a scene file's limits")
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def read_scene(path: Path) -> SceneGraph:
    return read_with_restart(path)[0]


def read_with_restart(path: Path) -> tuple[SceneGraph, Any]:
    """The scene, and what the file keeps for a restart: unchecked, and None if there is none."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than a scene file may be ({MAX_BYTES // 10**6} MB)")
    try:
        document = json.loads(path.read_bytes())
        return parse_scene(document), (document.get("graph") or {}).get("restart")
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def parse_scene(document: Any) -> SceneGraph:
    version = document.get("version") if isinstance(document, dict) else None
    # A newer file may have no list of nodes, and is not damaged for that.
    listed = isinstance(document, dict) and isinstance(document.get("nodes"), list)
    if not listed and version in (None, VERSION):
        raise InputError("not a scene file: it has no list of nodes")
    if version != VERSION:
        raise InputError(
            f"its version is {version!r:.40}, and this ocl_ros reads version {VERSION}"
        )
    record = {key: document.get(key) for key in ("frame", "graph")}
    nodes: dict[int, Node] = {}
    try:
        # Older versions of networkx call the edges links, unless told otherwise.
        links = document.get("edges") or document.get("links") or []
        if len(document["nodes"]) > MAX_NODES or len(links) > MAX_EDGES:
            raise InputError(f"a scene file has at most {MAX_NODES} nodes and {MAX_EDGES} edges")
        edges, about, frame = [], document.get("graph") or {}, _name(document.get("frame") or "")
        look, fixed = parse_distribution(about.get("look")), about.get("fixed")
        if not isinstance(fixed, bool | None):
            raise TypeError("fixed must be true or false")
        observer = _parse_observer(about)
        for record in document["nodes"]:
            node = _parse_node(record)
            if nodes.setdefault(node.id, node) is not node:
                raise ValueError("its id is used twice")
        for record in links:
            edges.append(_parse_edge(record, nodes))
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"cannot read {json.dumps(record)[:80]}: {cause}") from error
    return SceneGraph(
        tuple(nodes.values()),
        tuple(edges),
        frame=frame,
        fixed=fixed is not False,
        observer=observer,
        look=look,
    )


def _name(value: Any) -> str:
    """A message cannot carry a NUL or half a surrogate pair."""
    if (
        not isinstance(value, str)
        or re.search("[\0\ud800-\udfff]", value)
        or len(value) > _LONGEST_NAME
    ):
        raise ValueError(f"a name is up to {_LONGEST_NAME} characters of text, not {value!r:.40}")
    return value


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_rounded(item) for item in value]
    return round(value, 4) if isinstance(value, float) else value


def node_record(node: Node) -> dict[str, Any]:
    record = {
        "id": node.id,
        "kind": node.kind,
        "label": node.label,
        "alias": node.alias or None,
        "score": node.score,
        "raw": node.raw or None,
        "primed": node.primed or None,
        "position": node.extent and node.extent.centre,
        "size": node.extent and node.extent.size,
        "yaw": node.extent and node.extent.yaw,
        "heading": node.heading,
        "uncertainty": node.uncertainty,
        "last_seen": node.last_seen and node.last_seen / SECOND,
        "box": node.box,
        "slot": node.slot,
        "look": node.look or None,
        "descriptor": node.descriptor or None,
    }
    return {key: _rounded(value) for key, value in record.items() if value is not None}


def _edge_record(edge: Relation) -> dict[str, Any]:
    ends: dict[str, Any] = dict(zip(_ENDS, edge.ids, strict=False))
    viewpoint = {"viewpoint": edge.viewpoint} if edge.viewpoint else {}
    return ends | {"relation": edge.name, "score": round(edge.score, 4)} | viewpoint


def _parse_edge(record: dict[str, Any], nodes: dict[int, Node]) -> Relation:
    ends = _ENDS[: 2 if record.get("other") is None else 3]
    return Relation(
        _name(record["relation"]),
        tuple(nodes[record[end]].id for end in ends),
        _score(record.get("score")),
        _name(record.get("viewpoint") or ""),
    )


def _parse_observer(about: dict[str, Any]) -> np.ndarray | None:
    pose = _numbers(about, "observer", 7)
    return pose and make_pose(np.array(pose[:3]), np.array(pose[3:]))


def _parse_node(record: dict[str, Any]) -> Node:
    if record["kind"] not in get_args(Kind):
        raise ValueError(f"kind must be one of {', '.join(get_args(Kind))}")
    if type(record["id"]) is not int:
        raise TypeError("id must be a whole number")
    position, size = _numbers(record, "position", 3), _numbers(record, "size", 3) or (0.0,) * 3
    if min(size) < 0:
        raise ValueError("size is negative")
    seen = _number(record.get("last_seen"))
    name = _name(snake_case(record.get("label") or "")) or UNKNOWN
    return Node(
        id=record["id"],
        kind=record["kind"],
        label=canonical(name),
        score=_score(record.get("score")),
        raw=parse_distribution(record.get("raw")),
        primed=parse_distribution(record.get("primed")),
        extent=position and Box(position, size, _number(record.get("yaw")) or 0.0),
        heading=_number(record.get("heading")),
        uncertainty=_number(record.get("uncertainty")),
        last_seen=None if seen is None else round(seen * SECOND),
        box=_numbers(record, "box", 4),
        slot=None if record.get("slot") is None else int(record["slot"]),
        look=parse_distribution(record.get("look")),
        descriptor=_numbers(record, "descriptor", len(record.get("descriptor") or ())) or (),
        alias=_name(snake_case(record.get("alias") or "")) or name * (name != canonical(name)),
    )


def _number(value: Any) -> float | None:
    if value is not None and not math.fabs(value) < _LARGEST:
        raise ValueError(f"{value} is not a usable number")
    return None if value is None else float(value)


def _numbers(record: dict[str, Any], key: str, count: int) -> Any:
    if record.get(key) is None:
        return None
    if len(record[key]) != count or None in record[key]:
        raise ValueError(f"{key} must be {count} numbers")
    return tuple(_number(value) for value in record[key])


def _score(value: Any) -> float:
    if value is not None and not 0 <= value <= 1:
        raise ValueError(f"a score must be from 0 to 1, not {value}")
    return 1.0 if value is None else float(value)


def parse_distribution(scores: Any) -> Distribution:
    merged: dict[str, float] = {}
    for name, score in (scores or {}).items():
        label = _name(canonical(name))
        merged[label] = min(merged.get(label, 0.0) + _score(score), 1.0)
    return merged
