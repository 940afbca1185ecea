"""A thread that always takes the newest item, so that a slow consumer never falls behind."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class NewestWins(Generic[T]):
    def __init__(
        self, work: Callable[[T], None], *, interval: Callable[[], float] = lambda: 0.0
    ) -> None:
        self._interval = interval  # the least seconds from the start of one item to the next
        self.dropped = 0
        self.crash: Exception | None = None  # raised by the next `put`, so that it is not silent
        self._work, self._open = work, True
        self._waiting: T | None = None
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def put(self, item: T) -> None:
        if self.crash:
            raise self.crash
        with self._changed:
            self.dropped += self._waiting is not None
            self._waiting = item
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._open = False
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        began = -math.inf
        while True:
            with self._changed:
                while self._open:
                    rest = began + self._interval() - time.monotonic()
                    if self._waiting is not None and rest <= 0:
                        break
                    self._changed.wait(None if self._waiting is None else min(rest, 1.0))
                began = time.monotonic()
                item, self._waiting = self._waiting, None
            if item is None or not self._open:
                return
            try:
                self._work(item)
            except Exception as error:
                self.crash = error
                return
