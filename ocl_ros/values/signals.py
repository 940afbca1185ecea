"""SIGINT and SIGTERM as a request to stop at the next convenient point."""

from __future__ import annotations

import signal
import time

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Stop:
    """Takes over both signals. It is no threading.Event, whose lock a handler could deadlock on."""

    def __init__(self) -> None:
        self.asked = False
        for number in _SIGNALS:
            signal.signal(number, self._ask)

    def wait(self, seconds: float) -> bool:
        """Sleeps, but not past a signal; returns whether one has come."""
        end = time.monotonic() + seconds
        while not self.asked and (left := end - time.monotonic()) > 0:
            time.sleep(min(left, 0.1))
        return self.asked

    def _ask(self, *_: object) -> None:
        self.asked = True
        for number in _SIGNALS:  # as it exits, Python drops its handlers but keeps on ignoring
            signal.signal(number, signal.SIG_IGN)
