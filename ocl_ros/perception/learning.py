"""From the stored examples to a recogniser, kept up to date as things are taught and forgotten."""

from __future__ import annotations

import contextlib
import math
import time
from dataclasses import asdict, fields
from pathlib import Path

import cv2
import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from ocl_ros.concepts.known import Known, View
from ocl_ros.concepts.slot_recognition import Recogniser
from ocl_ros.concepts.slot_space import Space
from ocl_ros.concepts.taught import MOST_EXAMPLES, Example, TaughtObjects, read_example
from ocl_ros.perception.runtimes import Grid, Runtime
from ocl_ros.values.errors import InputError
from ocl_ros.values.folders import replacing
from ocl_ros.values.weights import MASK_ZOOM, PATCH

# Patches across the thing; radians; its width against its height, negative if mirrored; smear.
_VIEWS = (
    (2, 0, 1, (1, 1)), (3, 0, 1, (1, 1)), (5, 0, 1, (1, 1)), (9, 0, 1, (1, 1)),
    (2, 0, -1, (7, 3)), (3, 0, -1, (7, 3)), (5, 0.4, 1.2, (3, 7)), (9, -0.4, 0.83, (1, 1)),
)  # fmt: skip
_GRID, _LONGEST = 12, 16  # patches along a view, unless the thing needs more; and along the thing
_CACHE = 1  # raise it when the views change


def photograph(
    bgr: np.ndarray, matrix: np.ndarray, grid: Grid, smear: tuple[int, int] = (1, 1)
) -> np.ndarray:
    """Another camera's picture of it, twice the backbone's size. `matrix` maps pixels to patches."""
    zoom = 2 * PATCH * math.sqrt(abs(np.linalg.det(matrix[:, :2])))
    smooth = cv2.GaussianBlur(bgr, (0, 0), 0.4 / zoom) if zoom < 1 else bgr
    return cv2.blur(_warp(smooth, matrix, grid, 2 * PATCH, cv2.BORDER_REPLICATE), smear)


def _warp(image: np.ndarray, matrix: np.ndarray, grid: Grid, zoom: int, border: int) -> np.ndarray:
    centred = zoom * matrix
    centred[:, 2] += centred[:, :2].sum(1) / 2 - 0.5
    return cv2.warpAffine(image, centred, (grid[1] * zoom, grid[0] * zoom), borderMode=border)


def views_of(example: Example, runtime: Runtime, space: Space) -> list[View]:
    """The backbone describes a thing differently at each distance, so it is shown several."""
    x, y, width, height = cv2.boundingRect(example.mask.view(np.uint8))
    sides, size, views = np.array([width, height]), np.array(example.mask.shape[::-1]), []
    for span, angle, squash, smear in _VIEWS:
        patch = max(math.sqrt(width * height) / span, sides.max() / _LONGEST)  # pixels
        wanted = np.maximum(np.ceil(sides / patch) + 2, _GRID)
        cells = np.minimum(wanted, np.rint(size / patch)).clip(3)
        half = np.minimum(cells * patch, size) / 2
        middle = np.clip((x, y) + sides / 2, half, size - half)
        turn = cv2.getRotationMatrix2D((0, 0), -math.degrees(angle), 1 / patch)[:, :2]
        linear = turn * (squash, 1 / abs(squash))
        # A smeared view is also half a patch off, since a thing falls anywhere on a frame's grid.
        shift = cells / 2 - linear @ middle + 0.5 * (smear != (1, 1))
        matrix, grid = np.column_stack([linear, shift]), (int(cells[1]), int(cells[0]))
        mask = _warp(example.mask.astype(np.float32), matrix, grid, MASK_ZOOM, cv2.BORDER_CONSTANT)
        if mask.any():
            encoded = runtime.encode([photograph(example.bgr, matrix, grid, smear)], grid)[0]
            views.append(View.of(runtime.patches(encoded), mask >= mask.max() / 2, space))
    if not views:
        raise InputError(f"too little of {example.label} shows to learn from")
    return views


class Learner:
    def __init__(self, runtime: Runtime, method: str) -> None:
        self.store = TaughtObjects()
        self.recogniser: Recogniser | None = None  # while something is taught
        self.labels: frozenset[str] = frozenset()
        self.faults: list[str] = []  # about the examples that are left out
        self._runtime, self._method = runtime, method
        self._space: Space | None = None
        self._files: dict[str, list[Path]] = {}
        self._known: dict[str, tuple[Known | None, list[str]]] = {}
        self._revision: int | None = None

    def refresh(self) -> None:
        """Takes in what any process has taught or forgotten. Otherwise it costs one system call."""
        revision = self.store.revision()
        if self._method == "none" or revision == self._revision:
            return
        # A second change within one tick of the file system's clock would leave the same revision.
        self._revision = revision if abs(time.time() - revision / 1e9) > 0.05 else None
        files = self.store.files()
        if sum(map(len, files.values())) > 2 * MOST_EXAMPLES:
            self.faults = [f"{self.store.folder} holds far more than {MOST_EXAMPLES} examples"]
            return
        if files != self._files:
            self._take_in(files)
        self.faults = [fault for _, faults in self._known.values() for fault in faults]

    def _take_in(self, files: dict[str, list[Path]]) -> None:
        self._space = space = self._space or Space.load()
        self._known = {
            label: self._known[label] if self._files.get(label) == own else self._learn(own, space)
            for label, own in files.items()
        }
        known = [each for each, _ in self._known.values() if each]
        self.recogniser = Recogniser(space, known, self._method) if known else None
        self._files, self.labels = files, frozenset(files)

    def _learn(self, paths: list[Path], space: Space) -> tuple[Known | None, list[str]]:
        examples, faults = [], []
        for path in paths:
            try:
                examples.append(self._views(path, space))
            except InputError as error:
                faults.append(f"a taught example is left out: {error}")
        return Known.of(paths[0].parent.name, examples, space) if examples else None, faults

    def _views(self, path: Path, space: Space) -> list[View]:
        """Kept beside the example, so that a restart does not wait for the backbone."""
        example, names = read_example(path), [spec.name for spec in fields(View)]
        cache = path.with_name(f".{example.digest}-{space.digest}-{_CACHE}.safetensors")
        with contextlib.suppress(OSError, SafetensorError, KeyError):
            kept = load_file(cache)
            if count := len(kept) // len(names):
                return [View(*(kept[f"{n}/{name}"] for name in names)) for n in range(count)]
        views = views_of(example, self._runtime, space)
        tensors = {f"{n}/{k}": v for n, view in enumerate(views) for k, v in asdict(view).items()}
        if path.exists():
            with contextlib.suppress(OSError, SafetensorError), replacing(cache) as scratch:
                save_file(tensors, scratch)
        return views
