"""How a room's furniture is laid out: social affordances, Gestalt measures and metric sizes.

Shares are counted in tenths and short lengths in decimetres, since ratio similarity adds one to both
sides. NaN means that a measure cannot be taken, as with headings that are not known.
"""

from __future__ import annotations

import numpy as np

from ocl_ros.values.labels import SEATS
from ocl_ros.values.plan import Plan
from ocl_ros.values.seating import Seating

Measures = dict[str, float]

_SEAT_SIZED = 0.5  # square metres of floor
_UNKNOWN = np.full(2, np.nan)
BEARINGS = np.exp(2j * np.pi * np.arange(24) / 24)


def layout(seating: Seating, everything: Plan) -> Measures:
    seats = seating.seats
    furniture = Plan.of([*seats.nodes, *seating.tables.nodes])
    measures = _affordances(seating) | _at_tables(seating) | _sizes(seating, furniture, everything)
    # Once for the seats, and once whatever the labels, which a mislabelled chair does not upset.
    measures |= _gestalt("seat", seats) | _gestalt("furniture", furniture)
    headings = seats.headings[np.isfinite(seats.headings)]
    measures["facing_one_way"] = _accord(np.exp(1j * headings))
    measures["facing_along_one_axis"] = _accord(np.exp(2j * headings))
    return {slot: float(value) for slot, value in measures.items()}


def walled(walls: Plan, place: np.ndarray) -> np.ndarray:
    """In which of the BEARINGS from a place a wall is known."""
    first, second = (walls.centrelines() - place @ (1, 1j)).T[..., None]
    sweep = np.angle(second * first.conj())
    turned = np.angle(BEARINGS * first.conj()) * np.sign(sweep)
    return np.asarray(((turned >= 0) & (turned <= np.abs(sweep))).any(0))


def shell(walls: Plan, floors: Plan, everything: Plan) -> Measures:
    """How far walls enclose the furniture tells how much of the room has been seen."""
    floor = floors.sizes[floors.sizes[:, :2].prod(1).argmax(), :2] if len(floors) else _UNKNOWN
    return {
        "wall_enclosure": 10 * float(walled(walls, everything.places.mean(0)).mean()),
        "walls": len(walls),
        "wall_height": 10 * float(_mean(walls.sizes[:, 2])),
        "floor_length": float(floor.max()),
        "floor_width": float(floor.min()),
    }


def _mean(values: np.ndarray) -> float:
    return values.sum() / len(values) if len(values) else np.nan


def _accord(directions: np.ndarray) -> float:
    """Ten if all point one way. Two always do so by chance too often."""
    return 10 * abs(_mean(directions)) if len(directions) > 2 else np.nan


def _affordances(seating: Seating) -> Measures:
    """Each link counts by the chance that both of its ends are seats."""
    shares = np.array([node.share(SEATS) for node in seating.seats.nodes])
    seats, links = max(shares.sum(), 1), shares[seating.pairs].prod(1)
    # Only links between seats with headings can be judged, so they are scaled up to all pairs.
    judged = np.isfinite(seating.alignment)
    scale = 1 / _mean(judged) if judged.any() else np.nan if len(judged) else 0
    visible = scale * links @ seating.mutual
    return {
        "seats": shares.sum(),
        "proximity_links": links.sum(),
        "visibility_links": visible,
        "neighbours_per_seat": 2 * links.sum() / seats,
        "eye_contacts_per_seat": 2 * visible / seats,
        "aligned_per_seat": 2 * scale * (links @ (seating.alignment > 0.8)) / seats,
        "opposed_per_seat": 2 * scale * (links @ (seating.alignment < -0.3)) / seats,
    }


def _at_tables(seating: Seating) -> Measures:
    seats, tables, seated = seating.seats, seating.tables, seating.table_of >= 0
    table_of = seating.table_of[seated]
    sitters = np.bincount(table_of, minlength=len(tables))
    outward = _unit((seats.places[seated] - tables.places[table_of]) @ (1, 1j))
    pulls = np.zeros(len(tables), complex)
    np.add.at(pulls, table_of, outward)
    return {
        "seats_at_tables_in_ten": 10 * len(table_of) / max(len(seats), 1),
        "seats_at_fullest_table": sitters.max(initial=0),
        "share_at_fullest_table": 10 * sitters.max(initial=0) / max(len(seats), 1),
        "tables_in_use": np.count_nonzero(sitters),
        "tables_per_ten_seats": 10 * len(tables) / max(len(seats), 1),
        "tables_enclosed": 10 * (len(table_of) - np.abs(pulls).sum()) / max(len(table_of), 1),
    }


def _sizes(seating: Seating, furniture: Plan, everything: Plan) -> Measures:
    tops, seats = seating.tables.sizes, seating.seats.sizes
    areas, footprints = tops[:, :2].prod(1), furniture.sizes[:, :2].prod(1)
    top = tops[areas.argmax(), :2] if len(tops) else np.zeros(2)
    centred = everything.places - everything.places.mean(0)
    width, length = np.sqrt(12 * np.linalg.eigvalsh(centred.T @ centred / len(centred)).clip(0))
    large = furniture.sizes[footprints > _SEAT_SIZED, :2]
    return {
        "largest_table_area": top.prod(),
        "largest_table_depth": top.min(),
        "largest_table_length": top.max(),
        "table_height": 10 * _mean(tops[:, 2]),
        "table_area": areas.sum(),
        "seat_width": 10 * _mean(seats[:, :2].max(1)),
        "seat_height": 10 * _mean(seats[:, 2]),
        "large_per_ten_pieces": 10 * len(large) / max(len(furniture), 1),
        "large_piece_elongation": 10 * _mean(1 - large.min(1) / large.max(1)),
        "largest_piece_area": footprints.max(initial=0),
        "furnished_length": length,
        "furnished_width": width,
    }


def _gestalt(name: str, plan: Plan) -> Measures:
    """Proximity, similarity, alignment and enclosure, from each piece's three nearest neighbours."""
    count = min(len(plan) - 1, 3)
    distances, near = np.full((1, 3), np.nan), np.zeros((len(plan), 3), int)
    if count > 0:
        distances, near = plan.tree.query(plan.places, [2, min(3, count + 1), count + 1])
    places, spans = plan.places @ (1, 1j), np.linalg.norm(plan.sizes, axis=1) + 0.01
    ways = _unit(places[near] - places[:, None])
    inward = (ways.mean(1) * np.exp(-1j * plan.headings)).real
    enough = 1 if count > 1 else np.nan
    return {
        f"{name}_spacing": 10 * np.median(distances[:, 0]),
        f"{name}_third_spacing": 10 * np.median(distances[:, 2]),
        f"{name}_similarity": 10 * _mean(np.abs(np.log(spans / spans[near[:, 0]])) < 0.2) * enough,
        f"{name}_alignment": _accord(ways[:, 0] ** 2),
        f"{name}_grid": _accord(ways[:, :2].ravel() ** 4) * enough,
        f"{name}_in_line": 10 * _mean((ways[:, 0] * ways[:, 1].conj()).real < -0.8) * enough,
        f"{name}_enclosure": 10 * max(_mean(inward[np.isfinite(inward)]), 0.0) * enough,
    }


def _unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / (np.abs(vectors) + 1e-9))
