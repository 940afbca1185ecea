"""Walls on the floor plan, as what parts one room from the next. Points are complex numbers."""

from __future__ import annotations

import numpy as np

from ocl_ros.values.plan import Plan

_DOOR = 1.3  # metres from a wall's end to another wall, at most
_OVERRUN = 0.2


class Walls:
    """A door within a wall is bridged when the wall is mapped; one in a corner is closed here."""

    def __init__(self, plan: Plan) -> None:
        self._starts, ends = plan.centrelines().T
        self._spans = ends - self._starts
        way = self._spans / (np.abs(self._spans) + 1e-9)
        reaches = []
        for tips, outward in ((self._starts, -way), (ends, way)):
            nearest = self._hits(tips - _OVERRUN * outward, (_DOOR + _OVERRUN) * outward).min(
                1, initial=np.inf
            )
            reaches.append(np.where(np.isfinite(nearest), nearest * (_DOOR + _OVERRUN), _OVERRUN))
        self._starts = self._starts - reaches[0] * way
        self._spans = self._spans + (reaches[0] + reaches[1]) * way

    def block(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Whether a wall stands between each start and its end."""
        return np.asarray(np.isfinite(self._hits(starts, ends - starts)).any(1))

    def distances(self, points: np.ndarray) -> np.ndarray:
        """From each point to the nearest wall."""
        offsets = points[:, None] - self._starts
        along = ((offsets * self._spans.conj()).real / (np.abs(self._spans) ** 2 + 1e-9)).clip(0, 1)
        return np.asarray(np.abs(offsets - along * self._spans).min(1, initial=np.inf))

    def _hits(self, starts: np.ndarray, spans: np.ndarray) -> np.ndarray:
        """(n, walls): at what share of its span each segment meets each wall, or infinity."""
        offsets, turn = self._starts - starts[:, None], (spans[:, None].conj() * self._spans).imag
        turn = np.where(np.abs(turn) < 1e-9, np.nan, turn)
        own, theirs = (
            (offsets.conj() * self._spans).imag / turn,
            (offsets.conj() * spans[:, None]).imag / turn,
        )
        return np.where((own >= 0) & (own <= 1) & (theirs >= 0) & (theirs <= 1), own, np.inf)
