"""The thread pools that libraries keep, which by default are as large as the machine."""

from __future__ import annotations

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import cv2
from threadpoolctl import ThreadpoolController, threadpool_limits


def confine_pools() -> None:
    """For the whole process, so only our own programs call it, once their imports are done."""
    cv2.setNumThreads(1)
    threadpool_limits(1)


def one_blas_thread() -> AbstractContextManager[Any]:
    """After each small product BLAS's workers would spin, on the cores that the backbone needs."""
    limit: AbstractContextManager[Any] = _blas().limit(limits=1)
    return limit


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
