"""The time that a call takes."""

from __future__ import annotations

import time
from collections.abc import Callable

import numpy as np


def median_ms(work: Callable[[int], object], repeats: int) -> float:
    """`work` gets the number of each repeat."""
    times = []
    for number in range(repeats):
        began = time.perf_counter()
        work(number)
        times.append(time.perf_counter() - began)
    return 1000 * float(np.median(times))
