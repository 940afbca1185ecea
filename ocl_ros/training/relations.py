"""Trains the robot's Relation Network: one set of weights for the edges and the descriptions."""

from __future__ import annotations

import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ocl_ros.networks.relation_network import RelationNetwork
from ocl_ros.networks.weight_files import save_weights
from ocl_ros.relations import spatial
from ocl_ros.relations.arrangement import Arrangement
from ocl_ros.relations.learned import EDGES, PAIR_WIDTH, QUESTIONS, Terms
from ocl_ros.relations.pairs import Pairs
from ocl_ros.relations.questions import weighing
from ocl_ros.training.references import Reference
from ocl_ros.training.relation_cases import KnownRoom, Rng, arranged, cluttered, half_seen, shaken
from ocl_ros.training.room_views import Layout
from ocl_ros.training.trainer import Course, Schedule, train
from ocl_ros.values.labels import UNKNOWN

_WIDTH, _DEPTH = 64, 3
_COMMON = 30  # objects that a label must have in the rooms, to get a vector of its own
_BATCH, _DESCRIPTION_BATCH = 256, 24  # of each question
_UNNAMED = 0.15  # the share of labels that a batch hides
_OUR_NAMES = {
    "supported-by": "on", "supporting": "on", "above": "above", "below": "under",
    "between": "between", "left": "left_of", "right": "right_of", "front": "in_front_of",
    "back": "behind",
}  # fmt: skip

Example = tuple[Terms, np.ndarray]  # and which of its sums are true


def train_relations(
    layouts: Sequence[Layout], references: Sequence[Reference], out: Path, *, steps: int, views: int
) -> None:
    """`views` is how often each room is seen anew."""
    rng, counts = np.random.default_rng(0), Counter(n.label for room in layouts for n in room.nodes)
    labels = [UNKNOWN, *sorted(k for k, n in counts.items() if n >= _COMMON and k != UNKNOWN)]
    vocabulary, gathered = {label: place for place, label in enumerate(labels)}, defaultdict(list)
    for examples in (_edges(layouts, views, rng), _descriptions(layouts, references, views, rng)):
        for terms, true in examples:
            gathered[terms.question].append((*terms.labels(vocabulary), terms.pair, true))
    tables = {
        question: [torch.from_numpy(np.concatenate(column)) for column in zip(*rows, strict=True)]
        for question, rows in gathered.items()
    }
    torch.manual_seed(0)
    network = build_network(len(labels))

    def losses(rng: Rng) -> dict[str, Tensor]:
        parts = {}
        for question, table in tables.items():
            count = _BATCH if question in EDGES else _DESCRIPTION_BATCH
            rows = torch.from_numpy(rng.integers(len(table[0]), size=count))
            first, second, pair, true = (column[rows] for column in table)
            # Descriptions are too few to learn from their labels.
            hidden = _UNNAMED if question in EDGES else 0.7
            first, second = (own * (torch.rand(own.shape) > hidden) for own in (first, second))
            found = logits(network, question, first, second, pair)
            loss = functional.binary_cross_entropy_with_logits(found, true.float())
            parts[question] = loss * (1 if question in EDGES else 0.05)
        return parts

    with tempfile.TemporaryDirectory() as folder:
        schedule = Schedule(steps, 4e-3, checkpoint_every=1000)
        train(Course(network, losses, schedule, Path(folder, "checkpoint"), bf16=False))
    save_weights(network, out, "relations", {"labels": json.dumps(labels)})


def build_network(labels: int) -> RelationNetwork:
    return RelationNetwork(labels, len(QUESTIONS), 1, width=_WIDTH, depth=_DEPTH, pair=PAIR_WIDTH)


def logits(
    network: RelationNetwork, question: str, first: Tensor, second: Tensor, pair: Tensor
) -> Tensor:
    labels = torch.eye(network.first.in_features)
    asked = torch.eye(len(QUESTIONS))[QUESTIONS.index(question)]
    return network.f(network.relate(labels[first, None], labels[second], asked, pair).sum(1))[:, 0]


def _edges(layouts: Sequence[Layout], views: int, rng: Rng) -> Iterator[Example]:
    for _ in range(views):
        scanned = [
            KnownRoom.scanned(cluttered(shaken(layout.nodes, rng), rng)) for layout in layouts
        ]
        for room in (*scanned, *(KnownRoom.simulated(rng) for _ in scanned[::16])):
            in_space = room.seen("support", rng)
            for question in room.truth:
                pictures = question == "support_in_image"
                for seen in (
                    [room.seen(question, rng) for _ in range(2)] if pictures else [in_space]
                ):
                    found, true, judged = room.cases(question, seen)
                    yield found.terms[judged], true[judged]


def _descriptions(
    layouts: Sequence[Layout], references: Sequence[Reference], views: int, rng: Rng
) -> Iterator[Example]:
    """The target is true, and the others of its name are not."""
    by_scan = defaultdict(list)
    for reference in dict.fromkeys(replace(each, sentence="") for each in references):
        if reference.relation in _OUR_NAMES:
            by_scan[reference.scan].append(reference)
    for layout in (layout for layout in layouts if layout.name in by_scan):
        for level in np.linspace(0, 0.6, views):
            room = arranged(half_seen(layout.nodes, rng, level))
            for reference in by_scan[layout.name]:
                yield _described(room, reference, layout)


def _described(room: Arrangement, reference: Reference, layout: Layout) -> Example:
    names = {node.id: node.alias or node.label for node in layout.nodes}
    rivals = np.flatnonzero([names[key] == names[reference.target] for key in room.ids.tolist()])
    pairs, *others = (
        Pairs.nearest(room.plan, rivals, np.flatnonzero(room.ids == anchor), 1)
        for anchor in reference.anchors
    )
    relation, inverse = _OUR_NAMES[reference.relation], reference.relation == "supporting"
    if others:
        weighed = weighing.weigh_between(pairs, others[0])
    elif relation in spatial.SIDES:
        weighed = weighing.weigh_side(pairs, -room.fronts(pairs.anchor) * spatial.SIDES[relation])
    else:
        weighed = weighing.weigh(room, relation, pairs.turned if inverse else pairs)
    described = weighed.pairs[0].anchor if inverse else weighed.pairs[0].source
    kept = np.flatnonzero(np.isfinite([weighed.fits, *weighed.cues]).all(0))
    return weighed.terms(relation, kept), room.ids[described[kept]] == reference.target
