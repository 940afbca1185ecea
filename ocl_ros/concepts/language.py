"""One language of change for all concepts, from votes cast when their dimensions move together."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

STILL = 0.3  # of a typical step: a dimension that moves less casts no vote


@dataclass(frozen=True)
class Language:
    """Shared dimension s is concept c's own dimension `order[c, s]`, times `signs[c, s]`."""

    order: np.ndarray  # (concepts, dimensions)
    signs: np.ndarray  # the same size

    def shared(self, concept: int, own: np.ndarray) -> np.ndarray:
        """A concept's coordinates, along the last axis, in the shared dimensions."""
        return own[..., self.order[concept]] * self.signs[concept]

    def own(self, concept: int, shared: np.ndarray) -> np.ndarray:
        return (shared * self.signs[concept])[..., np.argsort(self.order[concept])]


def count_votes(steps: np.ndarray) -> np.ndarray:
    """(c, k, c, k) votes, from the (episodes, c, k) steps of each concept: zero where it is unseen.

    Two dimensions that move in one episode cast +1 if they go the same way at the same rate and -1
    if they go opposite ways; the more their rates differ, the less.
    """
    flat = steps.reshape(len(steps), -1).astype(np.float32)
    typical = np.sqrt((flat**2).sum(0) / np.maximum((flat != 0).sum(0), 1))
    rates = np.abs(flat) / np.maximum(typical, 1e-12)
    ways = np.sign(flat) * (rates > STILL)
    # cos(a - b) = cos a cos b + sin a sin b compares all rates with all in one product.
    angles = np.pi / 2 * np.clip((rates - STILL) / 2, 0, 1)
    ballots = np.concatenate([ways * np.cos(angles), ways * np.sin(angles)])
    votes = (ballots.T @ ballots).reshape(steps.shape[1:] * 2)
    each = np.arange(steps.shape[1])
    votes[each, :, each] = 0
    return votes


def agree(votes: np.ndarray) -> Language:
    """Each concept in turn takes the order and signs that the others' votes favour most."""
    concepts, count = votes.shape[:2]
    order, signs = np.tile(np.arange(count), (concepts, 1)), np.ones((concepts, count), np.float32)
    ties = np.abs(votes).max(3).sum(1)
    joined = [int(ties.sum(1).argmax())]

    def settle(concept: int) -> None:
        others = np.array(joined)
        tally = (votes[concept][:, others[:, None], order[others]] * signs[others]).sum(1).T
        shared, order[concept] = linear_sum_assignment(np.abs(tally), maximize=True)
        signs[concept] = np.where(tally[shared, order[concept]] < 0, -1, 1)

    while len(joined) < concepts:
        pull = ties[joined].sum(0)
        pull[joined] = -1
        settle(int(pull.argmax()))
        joined.append(int(pull.argmax()))
    for concept in joined * 3:  # the first to join had heard from few
        settle(concept)
    own = np.argsort(order[0])  # so that the first concept's dimensions are the shared ones
    return Language(order[:, own], signs[:, own] * signs[0, own])
