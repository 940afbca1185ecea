"""A sheet that shows how pictures were split into slots."""

from __future__ import annotations

import cv2
import numpy as np

from ocl_ros.views.colours import id_colour

_GAP = 1  # pixels of white round each tile


def painted(ids: np.ndarray) -> np.ndarray:
    """Ids as uint8 RGB."""
    palette = np.array([id_colour(number) for number in range(int(ids.max()) + 1)])
    return np.asarray((255 * palette).astype(np.uint8)[ids])


def slot_sheet(images: np.ndarray, masks: np.ndarray, objects: np.ndarray) -> np.ndarray:
    """A row a picture: itself, its reconstruction, each pixel's slot, and each object in its mask.

    `images` are (n, h, w, 3) uint8, `masks` (n, k, h, w) and `objects` (n, k, h, w, 3) from 0 to 1.
    """
    weights = masks[..., None]
    rows, columns = np.indices(images.shape[1:3]) // 2
    chequers = np.where((rows + columns) % 2, 1.0, 0.85)[..., None]
    first = [images, 255 * (weights * objects).sum(1), painted(masks.argmax(1))]
    apart = 255 * (weights * objects + (1 - weights) * chequers)
    return tiled(np.concatenate([np.stack(first, 1), apart], 1).round().astype(np.uint8))


def tiled(tiles: np.ndarray) -> np.ndarray:
    """(rows, columns, h, w, 3) as one picture."""
    gaps = ((0, 0), (0, 0), (_GAP, _GAP), (_GAP, _GAP), (0, 0))
    return np.vstack([np.hstack(row) for row in np.pad(tiles, gaps, constant_values=255)])


def heat_tiles(chances: np.ndarray, pictures: np.ndarray) -> np.ndarray:
    """(n, rows, columns) from 0 to 1, in grey, with the shape of these (n, h, w, 3) pictures."""
    grey = [cv2.resize(grid, pictures.shape[2:0:-1]) for grid in (255 * chances).astype(np.uint8)]
    return np.stack([grey] * 3, -1)
