"""The evidence that a thing is one that was taught. It is apart from that for its built-in label."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass, field

from ocl_ros.values.labels import best

_MEMORY = 40.0  # sightings, beyond which old ones fade
_GAINED, _KEPT = 0.35, 0.1  # shares; the second is low, since some sides of a thing go unrecognised


@dataclass
class Names:
    name: str = ""  # the one that it goes by
    shares: dict[str, float] = field(default_factory=dict)  # of its sightings, by name
    sightings: float = 0.0

    @classmethod
    def given(cls, name: str) -> Names:
        return cls(name, {name: 1.0} if name else {}, _MEMORY)

    def witness(self, name: str) -> None:
        """A sighting, under this name or under none."""
        if name or self.shares:
            self.absorb(Names(name, {name: 1.0} if name else {}, 1))
        else:
            self.sightings = min(self.sightings + 1, _MEMORY)

    def absorb(self, other: Names) -> None:
        total = self.sightings + other.sightings
        weight = other.sightings / max(total, 1)
        self.shares = {
            name: share
            for name in self.shares | other.shares
            if (
                share := (1 - weight) * self.shares.get(name, 0)
                + weight * other.shares.get(name, 0)
            )
            > 0.01
        }
        self.sightings = min(total, _MEMORY)
        self._choose()

    def among(self, taught: Container[str]) -> Names:
        shares = {name: share for name, share in self.shares.items() if name in taught}
        return Names(self.name if self.name in shares else "", shares, self.sightings)

    def _choose(self) -> None:
        leader, share = best(self.shares)
        if share >= _GAINED:
            self.name = leader
        elif self.shares.get(self.name, 0) < _KEPT:
            self.name = ""
