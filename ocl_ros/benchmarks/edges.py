"""The learned edges beside the plain rules, on rooms that the network has not seen."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from ocl_ros.relations import cases
from ocl_ros.relations.learned import RelationModel
from ocl_ros.relations.steadying import HOLDS
from ocl_ros.training.relation_cases import Edges, KnownRoom, arranged, grouped, likeliest
from ocl_ros.training.room_views import Layout
from ocl_ros.values.scene import Node

_SEED = 1  # training draws its rooms from 0
_VIEWS = 4


def edge_scores(layouts: Sequence[Layout], model: RelationModel) -> dict[str, dict[str, float]]:
    """F1 in percent, by question and kind of room."""
    rng, tallies = np.random.default_rng(_SEED), defaultdict[str, Counter[tuple[str, str]]](Counter)
    rooms = {
        "scanned": [KnownRoom.scanned(layout.nodes) for layout in layouts] * _VIEWS,
        "simulated": [KnownRoom.simulated(rng) for _ in layouts],
    }
    for source, known in rooms.items():
        for room in known:
            for question in room.truth:
                truth, answers = _judged(room, question, room.seen(question, rng), model)
                for name, edges in answers.items():
                    tally = tallies[f"{question}, {source}"]
                    tally[name, "right"] += len(edges & truth)
                    tally[name, "wrong"] += len(edges ^ truth)
    return {
        row: {
            name: 200
            * tally[name, "right"]
            / max(2 * tally[name, "right"] + tally[name, "wrong"], 1)
            for name in ("rule", "network")
        }
        for row, tally in tallies.items()
    }


def _judged(
    room: KnownRoom, question: str, seen: Sequence[Node], model: RelationModel
) -> tuple[Edges, dict[str, Edges]]:
    found = room.cases(question, seen)[0]
    chances, shown = expit(model.logits(found.terms)), {node.id for node in seen}
    truth = {pair for pair in room.truth[question] if shown.issuperset(pair)}
    if question == "same_group":  # it is told of close seats only
        close = set(map(tuple, found.ids.tolist()))
        truth &= close
        rule = grouped(seen, likeliest(cases.seated_at(arranged(seen)))) & close
        network = set(map(tuple, found.ids[chances >= HOLDS].tolist()))
    else:
        rule, network = likeliest(found), likeliest(found, chances)
    truth, rule, network = (
        {p for p in e if room.judges(question, p)} for e in (truth, rule, network)
    )
    return truth, {"rule": rule, "network": network}
