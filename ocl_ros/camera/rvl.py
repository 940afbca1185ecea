"""RVL (Wilson, 2017), one of compressedDepth's two codecs.

After the size come runs: a count of zeros, a count of other pixels, and for each of those its
difference from the last. A number is three bits a nibble, lowest first, with the fourth bit set on
all its nibbles but the last. Nibbles fill little-endian words from the top.
"""

from __future__ import annotations

import struct

import numpy as np

from ocl_ros.camera.pictures import check_size
from ocl_ros.values.errors import InputError

_SIZE = struct.Struct("<II")
_LONGEST = 11  # nibbles in a 32-bit number


def rvl_size(data: np.ndarray) -> tuple[int, int]:
    if len(data) < _SIZE.size:
        raise InputError("its RVL depth ends before its size")
    width, height = _SIZE.unpack(data[: _SIZE.size].tobytes())
    check_size(width, height)
    return width, height


def decode_rvl(data: np.ndarray) -> np.ndarray:
    """uint16 pixels. Nothing of the stated size is allocated until the runs add up to it."""
    width, height = rvl_size(data)
    numbers = _numbers(data[_SIZE.size :])
    view, runs, at, filled = numbers.data, list[int](), 0, 0
    is_step = np.ones(len(numbers), bool)
    while filled < width * height and at + 2 <= len(view) and (view[at] or view[at + 1]):
        zeros, others = view[at], view[at + 1]
        is_step[at] = is_step[at + 1] = False
        runs += zeros, others
        at, filled = at + 2 + others, filled + zeros + others
    if filled != width * height or at > len(view):
        raise InputError(f"its RVL depth does not hold the {width}x{height} pixels that it claims")
    steps = numbers[:at][is_step[:at]]
    pixels = np.zeros(filled, np.uint16)
    measured = np.repeat(np.arange(len(runs)) % 2 == 1, runs)
    pixels[measured] = np.cumsum((steps >> 1) ^ -(steps & 1)).astype(np.uint16)
    return pixels.reshape(height, width)


def _numbers(data: np.ndarray) -> np.ndarray:
    octets = data[: len(data) // 4 * 4].reshape(-1, 4)[:, ::-1].ravel()
    nibbles = np.column_stack([octets >> 4, octets & 15]).ravel()
    ends = np.flatnonzero(nibbles < 8)
    lengths = np.diff(ends, prepend=-1)
    if lengths.max(initial=0) > _LONGEST:
        raise InputError("its RVL depth holds a number of more than 32 bits")
    numbers, longer = nibbles[ends].astype(np.int64), np.flatnonzero(lengths > 1)
    for back in range(1, _LONGEST):
        numbers[longer] = numbers[longer] << 3 | nibbles[ends[longer] - back] & 7
        longer = longer[lengths[longer] > back + 1]
    return numbers
