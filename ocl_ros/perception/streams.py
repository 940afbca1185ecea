"""Recorded frames at full speed: decoding and the backbone run ahead, on every core."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import groupby, islice
from typing import TypeVar

from ocl_ros.perception.runtimes import spares_cores
from ocl_ros.perception.stage import Encoded, Perception
from ocl_ros.values.errors import InputError
from ocl_ros.values.frame import Frame

Source = Callable[[], Frame]
T = TypeVar("T")


def encode_ahead(
    perception: Perception, sources: Iterable[Source], *, lanes: int
) -> Iterator[Encoded | InputError]:
    """One result a source, in order. Whole frames side by side beat one frame split over cores."""
    batch = perception.runtime.batch
    if spares_cores(perception.config):  # the caller's own work takes one
        lanes -= 1
    if batch == 1:
        yield from _ahead(
            lambda source: perception.encode([source()])[0], sources, lanes, 2 * lanes
        )
        return
    frames = _ahead(lambda source: source(), sources, lanes, 2 * batch)
    for shape, run in groupby(frames, lambda f: f.bgr.shape if isinstance(f, Frame) else None):
        while chunk := list(islice(run, batch)):
            try:
                yield from perception.encode(chunk) if shape else chunk  # type: ignore[arg-type, misc]
            except InputError as error:
                yield from [error] * len(chunk)


def _ahead(
    work: Callable[[Source], T], sources: Iterable[Source], lanes: int, lead: int
) -> Iterator[T | InputError]:
    def attempt(source: Source) -> T | InputError:
        try:
            return work(source)
        except InputError as error:
            return error

    if not lanes:
        yield from map(attempt, sources)
        return
    pending: deque[Future[T | InputError]] = deque()
    with ThreadPoolExecutor(lanes) as pool:
        for source in sources:
            pending.append(pool.submit(attempt, source))
            if len(pending) > lead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
