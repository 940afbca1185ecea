"""Still photos from disk."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from ocl_ros.values.errors import InputError
from ocl_ros.values.frame import Frame

SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm")


def find_photos(paths: Iterable[Path]) -> list[Path]:
    """The files given, and the photos directly inside the folders given."""
    photos = []
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist")
        if not path.is_dir():
            photos.append(path)
            continue
        inside = [p for p in path.iterdir() if p.suffix.lower() in SUFFIXES and p.name[0] != "."]
        if not inside:
            raise InputError(f"{path} holds no photos ({', '.join(SUFFIXES)})")
        photos += sorted(inside)
    return photos


def read_photo(path: Path) -> np.ndarray:
    """8-bit BGR, turned as its EXIF says."""
    data = np.fromfile(path, np.uint8)
    bgr = cv2.imdecode(data, cv2.IMREAD_COLOR) if data.size else None
    if bgr is None:
        raise InputError(f"{path} is not a readable photo")
    return bgr


def photo_frame(path: Path) -> Frame:
    return Frame(read_photo(path))
