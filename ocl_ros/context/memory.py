"""All that the context remembers, and its file. docs/formats.md describes the file."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file

from ocl_ros.context.declarative import Chunks
from ocl_ros.context.exemplars import SLOTS, Exemplars
from ocl_ros.context.gist import MEASURE, Gist
from ocl_ros.context.room_memory import RoomMemory
from ocl_ros.values.errors import ModelError
from ocl_ros.values.folders import PACKAGE, replacing
from ocl_ros.values.labels import SEATS, TABLES
from ocl_ros.values.weights import VERSIONS, read_metadata

SHIPPED_MEMORY = PACKAGE / "weights/memory.safetensors"
# That a room has no trash can means much in a full inventory and nothing to a camera that cannot
# name one. So rooms are remembered in three ways, and a gist is compared with its own like.
INVENTORY, PERCEIVED, SEATING = WAYS = "inventory", "perceived", "seating"
_FOREIGN = 0.12  # the share of things beyond the network's labels that marks an inventory

Arrays = dict[str, np.ndarray]


def way_of(gist: Gist, *, pictured: bool) -> str:
    """`pictured` if a camera has seen the room, and would have reported more than its seating."""
    if gist.foreign > _FOREIGN:
        return INVENTORY
    others = sum(count for label, count in gist.counts.items() if label not in SEATS | TABLES)
    return SEATING if gist.measures and others < 0.5 and not pictured else PERCEIVED


@dataclass(frozen=True)
class Memory:
    rooms: dict[str, RoomMemory]  # by way; all have the same kinds
    exemplars: dict[str, Exemplars]  # by label

    @property
    def kinds(self) -> tuple[str, ...]:
        return self.rooms[PERCEIVED].kinds

    def save(self, path: Path) -> None:
        arrays: Arrays = {}
        about: dict[str, Any] = {"kinds": self.kinds, "exemplars": list(self.exemplars)}
        for way, rooms in self.rooms.items():
            about[way] = {name: getattr(rooms, name) for name in ("names", "sources", "threshold")}
            about[way]["slots"] = rooms.chunks.slots
            arrays |= _packed(way, rooms.chunks, rooms.kind_of)
            for name in ("base_levels", "centres", "strengths"):
                arrays[f"{way}/{name}"] = np.ascontiguousarray(getattr(rooms, name), np.float32)
        for label, exemplars in self.exemplars.items():
            arrays |= _packed(label, exemplars.chunks, exemplars.kind_of)
        metadata = {
            "kind": "memory",
            "version": str(VERSIONS["memory"]),
            "about": json.dumps(about),
        }
        with replacing(path) as scratch:
            save_file(arrays, scratch, metadata)

    @classmethod
    def load(cls, path: Path) -> Memory:
        metadata, arrays = read_metadata(path, "memory"), load_file(path)
        try:
            if metadata["version"] == "1":
                return cls(dict.fromkeys(WAYS, _from_version_1(metadata, arrays)), {})
            about = json.loads(metadata["about"])
            return cls(
                {way: _rooms(way, about, arrays) for way in WAYS},
                {name: Exemplars(*_unpacked(name, SLOTS, arrays)) for name in about["exemplars"]},
            )
        except (KeyError, ValueError) as error:
            raise ModelError(f"{path} is a damaged memory file: {error!r}") from error


def _packed(name: str, chunks: Chunks, kind_of: np.ndarray) -> Arrays:
    """Most values are 0, so a bit says which are stored."""
    return {
        f"{name}/filled": np.packbits(chunks.values.ravel() > 0),
        f"{name}/values": chunks.values[chunks.values > 0].astype(np.float16),
        f"{name}/weights": chunks.weights.astype(np.float32),
        f"{name}/kind_of": kind_of.astype(np.int16),
    }


def _unpacked(name: str, slots: tuple[str, ...], arrays: Arrays) -> tuple[Chunks, np.ndarray]:
    kind_of = arrays[f"{name}/kind_of"].astype(np.intp)
    values = np.zeros((len(slots), len(kind_of)), np.float32)
    filled = np.unpackbits(arrays[f"{name}/filled"], count=values.size).view(bool)
    values[filled.reshape(values.shape)] = arrays[f"{name}/values"]
    return Chunks(slots, values, arrays[f"{name}/weights"]), kind_of


def _rooms(way: str, about: dict[str, Any], arrays: Arrays) -> RoomMemory:
    own = about[way]
    return RoomMemory(
        tuple(about["kinds"]),
        tuple(own["names"]),
        *_unpacked(way, tuple(own["slots"]), arrays),
        arrays[f"{way}/base_levels"],
        tuple(own["sources"]),
        arrays[f"{way}/centres"],
        arrays[f"{way}/strengths"],
        own["threshold"],
    )


def _from_version_1(metadata: dict[str, str], arrays: Arrays) -> RoomMemory:
    """It had one set of nameless rooms, with no threshold; its last twelve slots were measures."""
    slots = json.loads(metadata["slots"])
    slots = (*slots[:-12], *(MEASURE + slot for slot in slots[-12:]))
    return RoomMemory(
        kinds=tuple(json.loads(metadata["rooms"])),
        names=tuple(f"room {index}" for index in range(len(arrays["room_of"]))),
        chunks=Chunks(slots, arrays["values"].astype(np.float32), arrays["weights"]),
        kind_of=arrays["room_of"].astype(np.intp),
        base_levels=arrays["base_levels"],
        sources=slots,
        centres=np.zeros(len(slots), np.float32),
        strengths=arrays["strengths"],
        threshold=-np.inf,
    )
