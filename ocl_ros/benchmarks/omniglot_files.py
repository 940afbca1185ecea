"""Omniglot (Lake, Salakhutdinov and Tenenbaum, 2015), read from its zip."""

from __future__ import annotations

import zipfile
import zlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ocl_ros.values.errors import InputError

BACKGROUNDS = ("images_background_small1", "images_background_small2")
RUNS = "one_shot_runs"
WAYS = 20
MOST_BYTES = 100_000  # of one member; a drawing has about 300
Alphabet = list[list[np.ndarray]]  # by character, then by drawer; a drawing is True where inked


@dataclass(frozen=True)
class Run:
    """Test i is the same character as example i."""

    examples: list[np.ndarray]
    tests: list[np.ndarray]


@dataclass(frozen=True)
class Omniglot:
    backgrounds: list[dict[str, Alphabet]]
    runs: list[Run]

    @classmethod
    def read(cls, path: Path) -> Omniglot:
        try:
            with zipfile.ZipFile(path) as archive:
                whole = cls([_background(archive, name) for name in BACKGROUNDS], _runs(archive))
        except (OSError, KeyError, ValueError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"{path} is not a readable zip of Omniglot: {error}") from error
        if not all([*whole.backgrounds, whole.runs]):
            raise InputError(f"{path} needs the folders {', '.join([*BACKGROUNDS, RUNS])}")
        return whole

    def practice(self, learned: int, count: int, rng: np.random.Generator) -> list[Run]:
        """Runs made like the official ones, from alphabets that background `learned` lacks."""
        alphabets = [
            alphabet
            for name, alphabet in self.backgrounds[1 - learned].items()
            if name not in self.backgrounds[learned]
        ]
        if not alphabets:
            raise InputError("the two background sets have the same alphabets")
        runs = []
        for index in range(count):
            alphabet = alphabets[index % len(alphabets)]
            chosen = [alphabet[c] for c in rng.permutation(len(alphabet))[:WAYS]]
            drawers = min(map(len, chosen))
            if drawers < 2:
                raise InputError("a background character needs two drawings to make a run")
            one, other = rng.integers(0, drawers), rng.integers(1, drawers)
            runs.append(Run([c[one] for c in chosen], [c[one - other] for c in chosen]))
        return runs


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    if not 0 < archive.getinfo(name).file_size <= MOST_BYTES:
        raise ValueError(f"{name} is empty or over {MOST_BYTES} bytes")
    return archive.read(name)


def _drawing(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    grey = cv2.imdecode(np.frombuffer(_member(archive, name), np.uint8), cv2.IMREAD_GRAYSCALE)
    if grey is None or grey.shape != (105, 105) or grey.min() > 127:
        raise ValueError(f"{name} is not a drawing of 105 by 105 pixels")
    return grey < 128


def _background(archive: zipfile.ZipFile, folder: str) -> dict[str, Alphabet]:
    found: dict[str, dict[str, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
    for name in sorted(archive.namelist()):
        if name.startswith(f"{folder}/") and name.endswith(".png"):
            _, alphabet, character, _ = name.split("/")
            found[alphabet][character].append(_drawing(archive, name))
    return {name: list(characters.values()) for name, characters in found.items()}


def _runs(archive: zipfile.ZipFile) -> list[Run]:
    runs = []
    for name in sorted(archive.namelist()):
        if name.startswith(f"{RUNS}/") and name.endswith("/class_labels.txt"):
            files = _member(archive, name).decode().split()
            if not files or len(files) % 2:
                raise ValueError(f"{name} does not list pairs of files")
            drawings = [_drawing(archive, f"{RUNS}/{file}") for file in files]
            runs.append(Run(drawings[1::2], drawings[::2]))
    return runs
