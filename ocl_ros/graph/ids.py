"""The ids of a map's nodes, none of which is given twice."""

from __future__ import annotations

LARGEST = 2**30  # in a file; a marker's id is an int32, and counting must go on from there


class Ids:
    def __init__(self) -> None:
        self.upcoming = 1

    def __iter__(self) -> Ids:
        return self

    def __next__(self) -> int:
        self.upcoming += 1
        return self.upcoming - 1

    def skip_to(self, upcoming: int) -> None:
        self.upcoming = max(self.upcoming, upcoming)
