"""The Relation Network (Santoro et al., 2017): f(sum over i, j of g(o_i, o_j, q))."""

from __future__ import annotations

from torch import Tensor, nn


class RelationNetwork(nn.Module):
    """`relate` is g, and `f` is f. The sum between them is the caller's, who chooses the pairs."""

    def __init__(
        self, objects: int, question: int, outputs: int, *, width: int, depth: int, pair: int = 0
    ) -> None:
        """`objects`, `question` and `pair` are input widths; g has `depth` layers, and f has two."""
        super().__init__()
        # g's first layer is linear in each input, so it runs once an object, not once a pair.
        self.first = nn.Linear(objects, width, bias=False)
        self.second = nn.Linear(objects, width, bias=False)
        self.question = nn.Linear(question, width)
        self.pair = nn.Linear(pair, width, bias=False) if pair else None
        self.g = nn.ModuleList(nn.Linear(width, width) for _ in range(depth - 1))
        self.f = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, outputs))

    def relate(
        self, first: Tensor, second: Tensor, question: Tensor, pair: Tensor | None = None
    ) -> Tensor:
        """g, on inputs that broadcast. `pair` describes the second object as seen from the first."""
        hidden: Tensor = self.first(first) + self.question(question) + self.second(second)
        if self.pair is not None:
            hidden = hidden + self.pair(pair)
        # Pairs are many, so memory traffic is the cost. Flat, a layer's output can change in place.
        flat = hidden.relu_().reshape(-1, hidden.shape[-1])
        for layer in self.g:
            flat = layer(flat).relu_()
        return flat.view(hidden.shape)
