"""Compressed pictures, from messages and from files, and the limit on any picture's size."""

from __future__ import annotations

import io
import warnings
from typing import Any

import cv2
import numpy as np
from PIL import Image

from ocl_ros.values.errors import InputError

MAX_PIXELS = 80_000_000
_FORMATS = ("JPEG", "PNG", "BMP", "WEBP", "TIFF", "PPM", "GIF", "JPEG2000", "AVIF")
_PNG_HEADER = 33  # bytes, to the end of IHDR
_JPEG_END = b"\xff\xd9"
_LIMIT = f"the limit of {MAX_PIXELS // 10**6} megapixels"

# Pillow reads only headers here, and what it would warn of is refused or harmless.
warnings.filterwarnings("ignore", "Corrupt EXIF data")
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class BrokenPictureError(InputError):
    def __init__(self) -> None:
        super().__init__("its compressed picture is broken, or in a format that OpenCV lacks")


def check_size(width: int, height: int) -> None:
    if width <= 0 or height <= 0:
        raise InputError(f"an image of {width}x{height} is empty")
    if width * height > MAX_PIXELS:
        raise InputError(f"an image of {width}x{height} is over {_LIMIT}")


def read_header(data: Any) -> tuple[tuple[int, int], bool]:
    """The size, and whether it is grey. OpenCV cannot tell without allocating the whole picture."""
    if bytes(data[:4]) == b"\x89PNG":  # its header alone, since Pillow refuses long metadata
        data = bytes(data[:_PNG_HEADER]) + b"\0\0\0\0IDAT"
    Image.init()
    stream = io.BytesIO(data)
    try:
        with Image.open(stream, formats=[f for f in _FORMATS if f in Image.OPEN]) as file:
            size, grey = file.size, Image.getmodebase(file.mode) == "L"
            # OpenCV 4.5 would fill the rest of a JPEG that has no end with grey.
            if file.format == "JPEG" and stream.getvalue().rfind(_JPEG_END) < stream.tell():
                raise BrokenPictureError
    except Image.DecompressionBombError as error:
        raise InputError(f"an image is far over {_LIMIT}") from error
    except Exception as error:  # each format's parser fails in its own way
        raise BrokenPictureError from error
    check_size(*size)
    return size, grey


def decompress(data: np.ndarray, flags: int) -> np.ndarray:
    read_header(data)  # even if the caller has: it is cheap, and the decoder has no such limit
    try:
        pixels = cv2.imdecode(data, flags)
    except cv2.error as error:
        raise BrokenPictureError from error
    if pixels is None:
        raise BrokenPictureError
    return pixels
