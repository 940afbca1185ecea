"""Slots carry over from frame to frame, by overlap and likeness, with no need for depth or poses."""

from __future__ import annotations

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from ocl_ros.values.boxes import box_ious

_PATIENCE = 6  # frames for which a lost track is still looked for
_LEAST_FIT = 0.2


class Tracker:
    """Boxes are fractions of the picture."""

    def __init__(self) -> None:
        self._ids = np.zeros(0, int)
        self._boxes = np.zeros((0, 4))
        self._latents = np.zeros((0, 0))
        self._ages = np.zeros(0, int)
        self._grey: np.ndarray | None = None
        self._next = 1

    @property
    def boxes(self) -> np.ndarray:
        """Where the last frame's slots should be now."""
        return np.asarray(self._boxes[self._ages == 0])

    def follow(self, bgr: np.ndarray) -> None:
        """Moves the tracks as the whole picture has moved."""
        grey = cv2.cvtColor(
            cv2.resize(bgr, (64, 64), interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2GRAY
        )
        grey = grey.astype(np.float32) * cv2.createHanningWindow((64, 64), cv2.CV_32F)
        if self._grey is not None:
            shift, certainty = cv2.phaseCorrelate(self._grey, grey)
            if certainty > 0.1:
                self._boxes = self._boxes + np.tile(shift, 2) / 64
        self._grey = grey

    def match(self, boxes: np.ndarray, latents: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Each candidate's track, or 0. A strong candidate beats a weak one that fits a bit better."""
        tracks = np.zeros(len(boxes), int)
        if len(self._ids):
            likeness = np.clip(latents @ self._latents.T, 0, 1)
            fit = box_ious(boxes, self._boxes) * likeness * 0.95**self._ages
            merit = fit * np.sqrt(scores)[:, None] * (fit > _LEAST_FIT)
            rows, columns = linear_sum_assignment(merit, maximize=True)
            tracks[rows] = self._ids[columns] * (merit[rows, columns] > 0)
        return tracks

    def keep(self, tracks: np.ndarray, boxes: np.ndarray, latents: np.ndarray) -> np.ndarray:
        """Takes this frame's slots, and returns their tracks, with new ones in place of 0."""
        tracks, new = tracks.copy(), np.flatnonzero(tracks == 0)
        tracks[new], self._next = self._next + np.arange(len(new)), self._next + len(new)
        lost = ~np.isin(self._ids, tracks) & (self._ages < _PATIENCE)
        self._ids = np.concatenate([tracks, self._ids[lost]])
        self._boxes = np.vstack([boxes, self._boxes[lost]])
        self._latents = np.vstack([latents, self._latents[lost].reshape(-1, latents.shape[1])])
        self._ages = np.concatenate([np.zeros(len(tracks), int), self._ages[lost] + 1])
        return tracks
