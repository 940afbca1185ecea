"""The robot's Relation Network: what it reads, and its forward pass without torch."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from ocl_ros.relations.pairs import Pairs, half_span, unit
from ocl_ros.relations.pictured import ImagePairs
from ocl_ros.values.folders import PACKAGE
from ocl_ros.values.scene import Node
from ocl_ros.values.weights import read_metadata

SHIPPED_RELATIONS = PACKAGE / "weights/relations.safetensors"
EDGES = ("support", "support_in_image", "seated_at", "same_group")
DESCRIPTIONS = ("on", "above", "under", "between", "left_of", "right_of", "in_front_of", "behind")
QUESTIONS = (*EDGES, *DESCRIPTIONS)  # q is one of these, one-hot
PAIR_WIDTH = 44


@dataclass(frozen=True)
class Terms:
    """The inputs of g for m sums of k terms each. An object's vector is its label, one-hot."""

    question: str
    nodes: Sequence[Node]
    first: np.ndarray  # (m,) indices into `nodes`
    second: np.ndarray  # (m, k)
    pair: np.ndarray  # (m, k, PAIR_WIDTH)

    @classmethod
    def in_space(cls, question: str, anchors: Sequence[Pairs], *cues: np.ndarray) -> Terms:
        """A term for each of `anchors`, which share their sources. `cues` are a rule's own numbers."""
        shared = np.zeros((3, len(anchors[0])))
        shared[: len(cues)] = np.nan_to_num(np.arcsinh(cues))
        columns = [np.vstack([shared, _measures(pairs)]) for pairs in anchors]
        pair = np.zeros((len(anchors[0]), len(anchors), PAIR_WIDTH), np.float32)
        pair[..., : len(columns[0])] = np.transpose(columns, (2, 0, 1))
        second = np.column_stack([pairs.anchor for pairs in anchors])
        return cls(question, anchors[0].plan.nodes, anchors[0].source, second, pair)

    @classmethod
    def in_image(cls, pairs: ImagePairs) -> Terms:
        x0, y0, x1, y1 = pairs.framed
        shapes = np.log(pairs.sizes[:, 0] / pairs.sizes[:, 1])
        columns = [
            *np.arcsinh([3 * np.minimum(x0, 1 - x1), 3 * abs(x0 + x1 - 1), 3 * y0, 5 * y1, y1 - 1]),
            *np.log([x1 - x0 + 1e-3, y1 - y0 + 1e-3]),
            shapes[pairs.source],
            shapes[pairs.anchor],
            4 * pairs.gap,
        ]
        pair = np.zeros((len(pairs), 1, PAIR_WIDTH), np.float32)
        pair[:, 0, -len(columns) :] = np.transpose(columns)
        return cls("support_in_image", pairs.nodes, pairs.source, pairs.anchor[:, None], pair)

    def __getitem__(self, kept: np.ndarray) -> Terms:
        return Terms(
            self.question, self.nodes, self.first[kept], self.second[kept], self.pair[kept]
        )

    def labels(self, vocabulary: Mapping[str, int]) -> tuple[np.ndarray, np.ndarray]:
        """The places of the first and second objects' labels; 0 for one that is not there."""
        places = np.array([vocabulary.get(node.category, 0) for node in self.nodes], int)
        return places[self.first], places[self.second]


def _measures(pairs: Pairs) -> np.ndarray:
    """(31, m): the same for a room that is moved, turned or mirrored."""
    plan, way, turned = pairs.plan, unit(pairs.offset), pairs.turned
    lengths = [
        pairs.apart, abs(pairs.offset), pairs.lift, turned.lift, pairs.top - turned.top,
        pairs.bottom - turned.bottom, pairs.beyond.max(0), pairs.beyond.min(0), turned.beyond.max(0),
    ]  # fmt: skip
    for rows in (pairs.source, pairs.anchor):
        lengths += [*half_span(plan, rows, way * [[1], [1j]]), *np.sort(plan.sizes[rows, :2]).T]
        lengths.append(plan.sizes[rows, 2])
    own, other = (np.exp(1j * plan.headings[rows]) for rows in (pairs.source, pairs.anchor))
    angles = [own * way.conj(), other * way.conj(), own * pairs.inward.conj(), own * other.conj()]
    parts = np.nan_to_num([*np.real(angles), *abs(np.imag(angles))])
    shares = pairs.cover(), turned.cover(), np.isnan(own), np.isnan(other)
    return np.vstack([np.arcsinh(np.array(lengths) / 0.1) / 2, parts, shares])


class RelationModel:
    def __init__(self, path: Path) -> None:
        labels = json.loads(read_metadata(path, "relations")["labels"])
        self.vocabulary = {label: place for place, label in enumerate(labels)}
        self._tensors = {k: np.ascontiguousarray(v.T) for k, v in load_file(path).items()}
        self._depth = sum(name.startswith("g.") for name in self._tensors) // 2

    def logits(self, terms: Terms) -> np.ndarray:
        """(m,) f of each sum of g, as `networks.relation_network` computes it."""
        weights, (first, second) = self._tensors, terms.labels(self.vocabulary)
        asked = (
            weights["question.weight"][QUESTIONS.index(terms.question)] + weights["question.bias"]
        )
        hidden = weights["first.weight"][first, None] + asked + weights["second.weight"][second]
        shape = hidden.shape
        hidden = (
            hidden.reshape(-1, shape[2])
            + terms.pair.reshape(-1, PAIR_WIDTH) @ weights["pair.weight"]
        )
        for layer in range(self._depth):
            hidden = self._linear(f"g.{layer}", np.maximum(hidden, 0))
        pooled = np.maximum(hidden, 0).reshape(shape).sum(1)
        return self._linear("f.2", np.maximum(self._linear("f.0", pooled), 0))[:, 0]

    def _linear(self, name: str, inputs: np.ndarray) -> np.ndarray:
        return np.asarray(inputs @ self._tensors[f"{name}.weight"] + self._tensors[f"{name}.bias"])


@cache
def shipped_model() -> RelationModel:
    return RelationModel(SHIPPED_RELATIONS)
