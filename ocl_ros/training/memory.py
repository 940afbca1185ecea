"""Builds the context's memory from room layouts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ocl_ros.context.declarative import Chunks
from ocl_ros.context.exemplars import SLOTS, Exemplars, Surroundings
from ocl_ros.context.gist import AREA, MEASURE, Gist, is_label
from ocl_ros.context.memory import INVENTORY, PERCEIVED, SEATING, Memory
from ocl_ros.context.room_memory import RoomMemory
from ocl_ros.training import room_views as views
from ocl_ros.training.activation import Examples, learn_strengths, learn_weights
from ocl_ros.training.room_views import OTHER, Layout
from ocl_ros.values.errors import InputError
from ocl_ros.values.labels import OBJECTS, ROOMS, SEATED_ROOMS
from ocl_ros.values.plan import Plan
from ocl_ros.values.scene import Node

_MATCHED_DETAILS = 60  # the commonest words and areas; the others only spread activation
_EXEMPLARS = 1000  # of a label, at most
_THRESHOLD = -2.8  # of familiarity; about one room in 200 of a known kind falls below it
_MEASURE_SCALE = 0.3  # measures are many and alike, so their strengths are held closer to 0


@dataclass(frozen=True)
class View:
    """A room as it might be reported. All views are learned from; some are kept as chunks."""

    layout: Layout
    gist: Gist
    kept: bool
    share: float  # of its room's say


def build_memory(layouts: Sequence[Layout]) -> Memory:
    real = [layout for layout in layouts if layout.kind != OTHER]
    if not real:
        raise InputError("there is no room of a named kind to remember")
    kinds, rng = (
        tuple(sorted({*ROOMS, *(layout.kind for layout in real)})),
        np.random.default_rng(0),
    )
    furnished = list(views.simulated_layouts(600, rng, furnished=True))
    # With little but chairs and tables to go by, it is the layout's match that tells.
    rooms = {
        INVENTORY: remember(list(_inventories(real, rng)), kinds, match_gain=0.65),
        PERCEIVED: remember(
            list(_glances(real, furnished, rng)), kinds, match_gain=0.5, spread_gain=0.9
        ),
        SEATING: remember(list(_seatings(real, rng)), kinds, match_gain=1.0),
    }
    return Memory(rooms, _exemplars([*real, *furnished[:100]], kinds, rng))


def _view(layout: Layout, nodes: Sequence[Node], share: float, *, kept: bool = False) -> View:
    return View(layout, Gist.of(nodes), kept, share)


def _inventories(real: Sequence[Layout], rng: views.Rng) -> Iterator[View]:
    for layout in real:
        yield _view(layout, layout.nodes, 0.25, kept=True)
        for index in range(2):
            yield _view(layout, views.part_of(layout.nodes, rng, least=0.35), 0.1, kept=not index)
        for _ in range(5):
            yield _view(layout, views.thinned(layout.nodes, rng), 0.11)
    # No scanned room is a cafe or a theater; these have no small things, and so little say.
    for layout in views.simulated_layouts(200, rng, furnished=True):
        if layout.kind in ("cafe", "theater"):
            yield _view(layout, layout.nodes, 0.1, kept=True)


def _glances(real: Sequence[Layout], furnished: Sequence[Layout], rng: views.Rng) -> Iterator[View]:
    for layouts, count in ((real, 12), (furnished, 6)):
        for layout in layouts:
            for index in range(count):
                yield _view(layout, views.glance(layout.nodes, rng), 1 / 5, kept=index < count // 3)


def _seatings(real: Sequence[Layout], rng: views.Rng) -> Iterator[View]:
    for layout in real:
        nodes = views.seating_of(layout.nodes)
        if nodes and layout.kind in (*SEATED_ROOMS, "office"):
            yield _view(layout, nodes, 0.3, kept=True)
            for index in range(7):
                yield _view(layout, views.reworded(nodes, rng), 0.1, kept=index < 2)
    for layout in views.simulated_layouts(2000, rng, furnished=False):
        yield _view(layout, layout.nodes, 0.2, kept=True)


def remember(
    seen: Sequence[View], kinds: tuple[str, ...], *, match_gain: float, spread_gain: float = 0.6
) -> RoomMemory:
    """Partial matching and spreading activation are learned apart, and each then counts in part.

    Learned together, the strengths alone fit the few rooms there are, and the weights learn nothing.
    """
    sources, slots = _vocabulary(seen)
    kind_of = np.array([kinds.index(view.layout.kind) for view in seen])
    spaces = np.unique([view.layout.space for view in seen], return_inverse=True)[1]
    kept, table = np.flatnonzero([view.kept for view in seen]), _table(seen, sources)
    measured = np.char.startswith(sources, MEASURE)
    medians = np.ma.median(np.ma.masked_invalid(table), axis=0).filled(0) * measured
    columns = [sources.index(slot) for slot in slots]
    values = np.where(np.isnan(table), medians, table)[kept][:, columns]
    weights = learn_weights(
        Examples(table[:, columns], kind_of, spaces),
        Examples(values, kind_of[kept], spaces[kept]),
        caution=7e-4,
    )

    # A space that was scanned thrice, or a common kind of room, counts for more, but not in proportion.
    shares = np.array([view.share for view in seen])
    shares /= np.sqrt(np.maximum(np.bincount(spaces, shares), 1)[spaces])
    shares *= (shares.sum() / len(set(kind_of)) / np.bincount(kind_of, shares)[kind_of]) ** 0.2
    centres, scales = np.log1p(medians), np.where(measured, _MEASURE_SCALE, 1).astype(np.float32)
    levels = np.nan_to_num(np.log1p(table) - centres) * scales
    strengths, bases = learn_strengths(levels, kind_of, shares, len(kinds), caution=0.7)
    crowding = np.log(np.bincount(kind_of[kept])[kind_of[kept]])
    return RoomMemory(
        kinds,
        tuple(seen[index].layout.name for index in kept.tolist()),
        Chunks(slots, np.ascontiguousarray(values.T), match_gain * weights),
        kind_of[kept],
        (spread_gain * bases[kind_of[kept]] - 0.4 * crowding).astype(np.float32),
        sources,
        centres,
        spread_gain * strengths * scales[:, None],
        _THRESHOLD,
    )


def _vocabulary(seen: Sequence[View]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The slots that enough spaces have to be sources, and those of them that are matched."""
    met = {(slot, view.layout.space) for view in seen for slot in view.gist.slots}
    spaces = Counter(slot for slot, _ in sorted(met))
    sources = [s for s, n in spaces.most_common() if n >= (8 if s.startswith(AREA) else 2)]
    details = [slot for slot in sources if not is_label(slot) and not slot.startswith(MEASURE)]
    unmatched = set(details[_MATCHED_DETAILS:])
    return tuple(sources), tuple(slot for slot in sources if slot not in unmatched)


def _table(seen: Sequence[View], slots: tuple[str, ...]) -> np.ndarray:
    columns = {slot: index for index, slot in enumerate(slots)}
    table = np.zeros((len(seen), len(slots)), np.float32)
    table[:, np.char.startswith(slots, MEASURE)] = np.nan
    for row, view in zip(table, seen, strict=True):
        filled = {
            columns[slot]: value for slot, value in view.gist.slots.items() if slot in columns
        }
        row[list(filled)] = list(filled.values())
    return table


def _exemplars(
    layouts: Sequence[Layout], kinds: tuple[str, ...], rng: views.Rng
) -> dict[str, Exemplars]:
    """Every label has the same weights: those under which an object best tells its room."""
    rows = []
    for layout in layouts:
        around = Surroundings(Plan.of(node for node in layout.nodes if node.label in OBJECTS))
        for index, node in enumerate(around.plan.nodes):
            rows.append((node.label, around.chunk(index), kinds.index(layout.kind), layout.space))
    labels, values, kind_of, spaces = map(np.array, zip(*rows, strict=True))
    examples = Examples(values, kind_of, np.unique(spaces, return_inverse=True)[1])
    weights, exemplars = learn_weights(examples, examples, caution=3e-3), {}
    for label in np.unique(labels).tolist():
        kept = rng.permutation(np.flatnonzero(labels == label))[:_EXEMPLARS]
        exemplars[label] = Exemplars(Chunks(SLOTS, values[kept].T.copy(), weights), kind_of[kept])
    return exemplars
