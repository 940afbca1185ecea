"""Sr3D's sentences (Achlioptas et al., 2020): each singles out one object of a scanned room."""

from __future__ import annotations

import csv
import gzip
import json
import zlib
from dataclasses import dataclass
from pathlib import Path

from ocl_ros.values.errors import InputError


@dataclass(frozen=True)
class Reference:
    scan: str
    target: int
    relation: str  # Sr3D's name
    anchors: tuple[int, ...]
    sentence: str


def read_references(path: Path) -> list[Reference]:
    """Gzipped CSV, with these fields as its columns and the anchors as a JSON list."""
    try:
        with gzip.open(path, "rt", encoding="utf-8-sig", newline="") as lines:
            return [
                Reference(
                    row["scan"],
                    int(row["target"]),
                    row["relation"],
                    tuple(json.loads(row["anchors"])),
                    row["sentence"],
                )
                for row in csv.DictReader(lines)
            ]
    except (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError, csv.Error) as error:
        raise InputError(f"{path} is not a file of Sr3D sentences: {error!r}") from error
