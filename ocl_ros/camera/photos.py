"""Still photos from disk."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from ocl_ros.camera.pictures import BrokenPictureError, decompress
from ocl_ros.values.errors import InputError
from ocl_ros.values.frame import Frame

SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm")
_MAX_BYTES = 700_000_000  # the largest picture, in four channels of 16 bits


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
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(f"the file is over the limit of {_MAX_BYTES // 10**6} MB")
        return decompress(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    except BrokenPictureError as error:
        raise InputError(f"{path} is not a readable photo") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def photo_frame(path: Path) -> Frame:
    return Frame(read_photo(path))
