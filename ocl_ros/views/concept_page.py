"""One self-contained page on which sliders move learned concepts."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from math import isqrt
from pathlib import Path

import cv2
import numpy as np

from ocl_ros.concepts.curved import CurvedConcept, lattice
from ocl_ros.concepts.repertoire import Repertoire, Whole
from ocl_ros.views.pages import inlined, write_page

TICKS = 11  # drawings along each of the three dimensions; the page blends the nearest eight
DOTS = 300  # in a plot


def write_concept_page(
    path: Path,
    *,
    heart: CurvedConcept,
    plots: Mapping[str, tuple[int, np.ndarray]],
    lines: Repertoire,
    cross: Whole,
    tables: Mapping[str, Mapping[str, Mapping[str, float]]],
) -> None:
    """`plots` has, for each true factor, the heart's dimension and (n, 2) values of the two."""

    def draw_cross(poses: np.ndarray) -> np.ndarray:
        return np.array([lines.picture(item) for item in cross.items(poses)])

    drawers: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        "heart": heart.draw,
        "vertical": partial(lines.draw, 0),
        "horizontal": partial(lines.draw, 1),
        "cross": draw_cross,
    }
    write_page(
        path,
        "concept_page.html",
        ticks=TICKS,
        sheets={name: _sheet(draw(lattice(TICKS, 3))) for name, draw in drawers.items()},
        plots={name: (axis, dots[:DOTS].tolist()) for name, (axis, dots) in plots.items()},
        names={name: change.tolist() for name, change in lines.names.items()},
        votes=lines.votes[0, :, 1].tolist(),
        matches=lines.language.order[1].tolist(),
        tables=tables,
    )


def _sheet(drawings: np.ndarray) -> str:
    """A PNG of square drawings in rows of TICKS², without the faint ripple that packs badly."""
    side = isqrt(drawings.shape[1])
    levels = np.rint(np.clip((drawings - 0.06) / 0.94, 0, 1) * 51).astype(np.uint8) * 5
    sheet = levels.reshape(TICKS, TICKS**2, side, side).swapaxes(1, 2).reshape(TICKS * side, -1)
    return inlined(sheet, ".png", cv2.IMWRITE_PNG_COMPRESSION, 6)
