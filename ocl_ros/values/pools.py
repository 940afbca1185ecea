"""The thread pools that libraries keep, which by default are as large as the machine."""

from __future__ import annotations

import cv2
from threadpoolctl import threadpool_limits


def confine_pools() -> None:
    """For the whole process, so only our own programs call it, once their imports are done."""
    cv2.setNumThreads(1)
    threadpool_limits(1)
