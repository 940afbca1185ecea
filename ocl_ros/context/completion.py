"""Gestalt completion: where a row or a ring of seats calls for one more."""

from __future__ import annotations

import numpy as np

from ocl_ros.values.geometry import Box, wrap
from ocl_ros.values.plan import Plan
from ocl_ros.values.seating import Seating
from ocl_ros.values.world_model import Expectation

_GAP, _END = 0.7, 0.4  # the scores of a seat between two others, and of one past a row's end
_ABREAST = 2.0  # metres between two seats with a gap between them, at most
_CLEAR = 0.4  # metres from a missing seat to any other

Places = tuple[np.ndarray, np.ndarray, np.ndarray]  # complex spots, headings, and a seat like each


def missing_seats(seating: Seating) -> list[Expectation]:
    seats, found = seating.seats, list[Expectation]()
    if len(seats) < 2:
        return found
    between, beyond = _in_rows(seats)
    taken = seats.places @ (1, 1j)
    for (spots, headings, models), score in (
        (_in_rings(seating), _GAP),
        (between, _GAP),
        (beyond, _END),
    ):
        free = np.abs(spots[:, None] - taken).min(1) > _CLEAR
        free[seating.tables.within(0.01, Plan.of_points(spots))[1]] = False
        for spot, heading, model in zip(spots[free], headings[free], models[free], strict=True):
            box, added = seats.nodes[model].extent, taken[len(seats) :]
            if box and seats.nodes[model].label == "chair" and (abs(added - spot) > _CLEAR).all():
                centre = float(spot.real), float(spot.imag), box.centre[2]
                found.append(Expectation(0, "chair", score, Box(centre, box.size, float(heading))))
                taken = np.append(taken, spot)
    return found


def _in_rows(seats: Plan) -> tuple[Places, Places]:
    """Good continuation: the middle of a double pitch, and one more pitch beyond each pair."""
    spots, pairs = seats.places @ (1, 1j), seats.tree.query_pairs(_ABREAST, output_type="ndarray")
    first, second = np.vstack([pairs, pairs[:, ::-1]]).T
    facing = np.exp(1j * seats.headings)
    step = spots[second] - spots[first]
    aside = step * (facing[first] + facing[second]).conj() / 2
    abreast = ((facing[first] * facing[second].conj()).real > 0.85) & (np.abs(aside.real) < 0.25)
    pitch = np.abs(step)
    tight = abreast & (pitch < 0.95)
    usual = np.median(pitch[tight]) if tight.any() else 0.68
    double = abreast & (np.abs(pitch / usual - 2) < 0.3) & (first < second)
    return (
        ((spots[first] + step / 2)[double], seats.headings[first[double]], first[double]),
        ((spots[second] + step)[tight], seats.headings[second[tight]], second[tight]),
    )


def _in_rings(seating: Seating) -> Places:
    """Closure. Two neighbours that face one point are two steps of a ring, which goes on round it."""
    seats = seating.seats
    spots, facing = seats.places @ (1, 1j), np.exp(1j * seats.headings)
    first, second = np.vstack([seating.pairs, seating.pairs[:, ::-1]]).T
    step, turn = spots[second] - spots[first], wrap(seats.headings[second] - seats.headings[first])
    chord = step * (facing[first] + facing[second]).conj()
    # Round a ring's inside, a step to the right comes with a turn to the left.
    inward = (np.abs(np.angle(chord * 1j * np.sign(turn))) < 0.35) & (
        np.abs(np.abs(turn) - 1.4) < 0.85
    )
    tables = np.append(seating.tables.sizes[:, :2], [(1, 1)], axis=0)[seating.table_of[first]]
    ring = (
        inward
        & (tables.max(1) < 1.4 * tables.min(1))
        & (seating.table_of[first] == seating.table_of[second])
    )
    # The next step is this one turned, by a whole fraction of the circle.
    regular = np.sign(turn[ring]) * 2 * np.pi / np.rint(2 * np.pi / np.abs(turn[ring]))
    onward = spots[second[ring]] + step[ring] * np.exp(1j * regular)
    return onward, seats.headings[second[ring]] + regular, second[ring]
