"""Slots from masks that share out the whole picture, background and all, and that have no labels."""

from __future__ import annotations

import cv2
import numpy as np

from ocl_ros.concepts.slot_space import unit
from ocl_ros.perception.lifting import LONGEST, Lifter
from ocl_ros.perception.masks import enlarge, fitted
from ocl_ros.values.frame import Frame
from ocl_ros.values.geometry import pixel_rays, transform, turn
from ocl_ros.values.slots import Slots
from ocl_ros.values.weights import MASK_ZOOM, Prediction, Reconstruction

_SLOTS, _PIECES = 48, 40  # the rest are spare, for taught objects and the user's detections
_SMALLEST = 0.003  # of the picture
_BEST, _BACKGROUND = 0.9, 0.01  # scores
_TRUST = 0.1  # of the masks' log odds: they are coarse, so real edges should place most borders
_FLUSH = 0.06  # metres from a floor or wall, on top of the depth's own error
_CEILING = 2.2  # metres above the floor


def slots_of(
    masks: np.ndarray, latents: np.ndarray, grid: tuple[int, int], objects: np.ndarray | None = None
) -> Prediction:
    """Each connected piece of (m, h, w) masks is a slot, with its mask's latent.

    Nothing says what is a thing, so a piece scores less the more it runs out of the picture.
    """
    latents = unit(latents)
    winners, margins = _winners(masks, (grid[1] * MASK_ZOOM, grid[0] * MASK_ZOOM))
    owners, sources = np.zeros(winners.shape, np.uint8), np.full(_SLOTS, -1)
    scores, boxes = np.zeros((_SLOTS, 1), np.float32), np.zeros((_SLOTS, 4), np.float32)
    for slot, (source, piece) in enumerate(_pieces(winners)):
        x, y, width, height = cv2.boundingRect(piece.view(np.uint8))
        owners[piece], sources[slot], scores[slot] = slot + 1, source, _thingness(piece)
        boxes[slot] = np.array([x, y, x + width, y + height]) / MASK_ZOOM
    whole = unit(masks.sum((1, 2)) @ latents)
    return Prediction(
        scores,
        boxes,
        owners,
        _TRUST * margins,
        np.vstack([latents, whole])[sources],
        np.zeros(0),
        whole,
        None if objects is None else Reconstruction(masks, objects, sources),
    )


def _winners(masks: np.ndarray, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """The mask that takes each pixel at this size, and by what log odds."""
    winners, first, second = np.zeros(size[::-1], int), *np.full((2, *size[::-1]), -7, np.float32)
    for number in np.unique(masks.argmax(0)):
        claim = cv2.resize(np.log(masks[number] + 1e-3), size)
        winners[claim > first] = number
        first, second = np.maximum(first, claim), np.maximum(second, np.minimum(first, claim))
    return winners, first - second


def _pieces(winners: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """The largest first, each with the number of its mask."""
    found = []
    for number in np.unique(winners).tolist():
        _, parts, figures, _ = cv2.connectedComponentsWithStats((winners == number).view(np.uint8))
        areas = figures[:, cv2.CC_STAT_AREA]
        large = np.flatnonzero(areas[1:] >= _SMALLEST * winners.size) + 1
        found += [(areas[part], number, parts == part) for part in large]
    return [piece[1:] for piece in sorted(found, key=lambda piece: -piece[0])[:_PIECES]]


def _thingness(piece: np.ndarray) -> float:
    """Less the share of the picture's border that it holds, and of its own outline that lies there."""
    border = np.concatenate([piece[0], piece[-1], piece[:, 0], piece[:, -1]])
    inner = np.count_nonzero(np.diff(piece, axis=0)) + np.count_nonzero(np.diff(piece, axis=1))
    return float(max(_BEST - border.mean() - border.sum() / (border.sum() + inner), _BACKGROUND))


class Backdrop:
    """With depth, a piece that lies in the floor, a wall or the ceiling is background wherever it is."""

    def __init__(self) -> None:
        self._lift = Lifter()

    def __call__(self, prediction: Prediction, frame: Frame) -> Prediction:
        if frame.depth is None or frame.intrinsics is None:
            return prediction
        size = frame.bgr.shape[1], frame.bgr.shape[0]
        # The planes are looked for where no slot is, so this picture is given none.
        bare = np.zeros(fitted(*size, LONGEST)[::-1], np.uint8)
        room = self._lift(Slots(frame.stamp, frame.camera, size, "", (), {}, bare), frame)
        assert room.pose is not None
        camera = frame.intrinsics.resized(*prediction.owners.shape[::-1])
        depth = enlarge(frame.depth, (camera.width, camera.height)).ravel()
        points = transform(room.pose, pixel_rays(camera).reshape(-1, 3) * depth[:, None])
        slack, flush = _FLUSH + 0.003 * depth**2, np.zeros(len(depth), bool)
        if room.floor:
            heights = points[:, 2] - room.floor.top
            flush |= (heights < slack) | (heights > _CEILING)
        for wall in room.walls:
            ahead = ((points - wall.centre) @ turn(wall.yaw))[:, 0] - wall.size[0] / 2
            flush |= np.abs(ahead) < slack
        votes = np.where(flush & (depth > 0), 1, -1)  # a black chair has depth only round its rim
        lying = np.bincount(prediction.owners.ravel(), votes, len(prediction.scores) + 1)[1:] > 0
        scores = np.where(lying[:, None], np.float32(_BACKGROUND), prediction.scores)
        return prediction._replace(scores=scores)
