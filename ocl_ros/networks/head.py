"""The trained part of perception: backbone features in, slots out."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

from ocl_ros.networks import backbone
from ocl_ros.networks.boxes import (
    area,
    beyond,
    cell_centres,
    centres,
    intersection,
    iou,
    sides,
    take,
)
from ocl_ros.networks.seeds import SEEDS, Proposals, Proposer, choose_seeds
from ocl_ros.networks.slot_attention import SlotAttention, mlp
from ocl_ros.values.folders import replacing
from ocl_ros.values.weights import MASK_ZOOM, ModelCard

WIDTH = 192
ITERATIONS = 2
_BACKGROUND_SLOTS = 2
_PIXEL_WIDTH = 24
_RIVAL_HEADS = 4
_SURE = 2.5  # a slot's claim to a pixel, beyond which its score matters more than its mask
_GENEROUS = 1.6  # added to mask logits: a slot holds back where it was taught that rivals might win
# `unknown` is a thing that is far likelier than any name, and not faint. Its logit is raised, since
# training sets leave most nameless things out.
_NAME_BIAS, _FAINT, _UNLISTED = 3.0, 0.4, 2.0
_UNHEARD_OF = -6.0  # the logit that a new label starts from


class Binding(NamedTuple):
    """The object slots of a batch. Boxes are in patches."""

    seeds: Tensor  # (b, k) the patch that each grew from
    slots: Tensor  # (b, k, d)
    logits: Tensor  # (b, k, labels)
    boxes: Tensor  # (b, k, 4)
    attention: Tensor  # (b, k, n) log shares of each patch


class Rivals(nn.Module):
    """Attention between slots, steered by overlap, so that one thing is claimed once."""

    def __init__(self) -> None:
        super().__init__()
        self.qkv = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.steer = nn.Sequential(nn.Linear(4, 16), nn.ReLU(), nn.Linear(16, _RIVAL_HEADS))
        self.out = nn.Linear(WIDTH + 4 * _RIVAL_HEADS, WIDTH)
        self.mlp = mlp(WIDTH, 2 * WIDTH, WIDTH)

    def forward(self, slots: Tensor, boxes: Tensor, scores: Tensor) -> Tensor:
        own, other = boxes[:, :, None], boxes[:, None]
        shared, lead = intersection(own, other), scores[:, None] - scores[:, :, None]
        pairs = [iou(own, other), shared / area(own), shared / area(other), (8 * lead).tanh()]
        overlap = 3 * torch.stack(pairs, -1).to(slots.dtype)
        split = self.qkv(slots).unflatten(-1, (3, _RIVAL_HEADS, -1)).permute(2, 0, 3, 1, 4)
        query, key, value = split.unbind(0)
        logits = query @ key.transpose(2, 3) / math.sqrt(WIDTH / _RIVAL_HEADS)
        weights = (logits + 2 * self.steer(overlap).permute(0, 3, 1, 2)).softmax(-1).transpose(1, 2)
        heard = (weights.transpose(1, 2) @ value).transpose(1, 2).flatten(2)
        slots = slots + self.out(torch.cat([heard, (weights @ overlap).flatten(2)], -1))
        return slots + self.mlp(slots)


class Masker(nn.Module):
    """Sharpens each slot's share of the patches into a mask, by the picture's own colours."""

    def __init__(self) -> None:
        super().__init__()
        self.unfold = nn.Linear(WIDTH, 4 * _PIXEL_WIDTH)
        self.colour = nn.Conv2d(3, _PIXEL_WIDTH, 3, padding=1)
        self.blend = nn.Conv2d(_PIXEL_WIDTH, _PIXEL_WIDTH, 3, padding=1)
        self.query = mlp(WIDTH, WIDTH, _PIXEL_WIDTH + 1)

    def forward(
        self, tokens: Tensor, guide: Tensor, slots: Tensor, boxes: Tensor, attention: Tensor
    ) -> Tensor:
        """Logits (b, k, height, width) at the guide picture's size."""
        batch, height, width = guide.shape[:3]
        grid = (height // MASK_ZOOM, width // MASK_ZOOM)
        coarse = self.unfold(tokens).reshape(batch, *grid, -1).permute(0, 3, 1, 2)
        coarse = _enlarge(functional.pixel_shuffle(coarse, 2), MASK_ZOOM // 2)
        colour = self.colour(guide.permute(0, 3, 1, 2).to(coarse.dtype) / 48 - 2.5)
        pixels = self.blend((coarse + colour).relu())
        query = self.query(slots)
        detail = (query[..., 1:] @ pixels.flatten(2)).reshape(batch, -1, height, width)
        share = 0.7 * attention.clamp(min=-6) + 1.5 + query[..., :1]
        rows, columns = beyond(boxes, height, width, zoom=MASK_ZOOM)
        share = _enlarge(share.reshape(batch, -1, *grid), MASK_ZOOM)
        return detail.float() + share - 3 * rows.relu() - 3 * columns.relu()


def _enlarge(grid: Tensor, zoom: int) -> Tensor:
    return functional.interpolate(grid, scale_factor=float(zoom), mode="bilinear")


class Head(nn.Module):
    calibration: Tensor

    def __init__(self, card: ModelCard) -> None:
        super().__init__()
        self.card, self.iterations = card, ITERATIONS
        self.propose = Proposer(WIDTH, len(card.labels))
        self.extent = nn.Linear(3, WIDTH)
        self.background = nn.Parameter(torch.randn(1, _BACKGROUND_SLOTS, WIDTH))
        self.slot_attention = SlotAttention(WIDTH)
        self.spread = nn.Linear(5, WIDTH)
        self.rivals = Rivals()
        self.correct = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, len(card.labels) + 4))
        self.mask = Masker()
        self.room = nn.Linear(2 * backbone.WIDTH, len(card.rooms))
        self.register_buffer("calibration", torch.tensor([1.0, 0.0]))  # the logits' gain and shift
        for parameter in self.correct[1].parameters():
            nn.init.zeros_(parameter)

    def forward(
        self, features: Tensor, summary: Tensor, guide: Tensor, hints: Tensor
    ) -> tuple[Tensor, ...]:
        """The fields of `values.weights.Prediction`. Hints and boxes are in patches."""
        proposals = self.propose(features)
        bound = self.bind(proposals, hints, features.shape[1], features.shape[2])
        masks = self.mask(proposals.tokens, guide, bound.slots, bound.boxes, bound.attention)
        logits = bound.logits * self.calibration[0] + self.calibration[1]
        scores = logits.sigmoid()
        named, thing = scores[..., :-1], (logits[..., -1:] + _UNLISTED).sigmoid()
        unnamed = (thing - _NAME_BIAS * named.amax(-1, keepdim=True) - _FAINT).relu() / (1 - _FAINT)
        strength, scores = scores.amax(-1), torch.cat([named, unnamed], -1)
        latents = functional.normalize(bound.slots.float(), dim=-1)
        look = self.room(whole_picture(features, summary)).float().softmax(-1)
        descriptor = functional.normalize(summary.float(), dim=-1)
        return scores, bound.boxes, *_winners(masks, strength), latents, look, descriptor

    def bind(self, proposals: Proposals, hints: Tensor, rows: int, columns: int) -> Binding:
        seeds = choose_seeds(proposals, hints)
        logits, boxes = take(proposals.logits, seeds), take(proposals.boxes, seeds).detach()
        scores, tokens = logits.detach().amax(-1, keepdim=True).sigmoid(), proposals.tokens
        extent = torch.cat([sides(boxes).log(), 3 * scores], -1).to(tokens.dtype)
        slots = take(tokens, seeds) + self.extent(extent)
        slots = torch.cat([slots, self.background.expand(slots.shape[0], -1, -1)], 1)

        keys, values = self.slot_attention.read(tokens)
        prior = _claims(boxes, logits, rows, columns)
        slots, attention = self.slot_attention(keys, values, slots, prior, self.iterations)
        slots, background = slots[:, :SEEDS], slots[:, SEEDS:]

        places = cell_centres(rows, columns, boxes.device)
        moments = _moments(attention[:, :SEEDS].exp(), boxes, places)
        slots = self.rivals(slots + self.spread(moments.to(slots.dtype)), boxes, scores[..., 0])
        change = self.correct(slots).float()
        boxes = boxes + 0.2 * change[..., :4] * torch.cat([sides(boxes)] * 2, -1)
        logits = logits + change[..., 4:]

        # They compete once more, so that a slot that has lost to a rival gives up its patches.
        prior = _claims(boxes, logits, rows, columns)
        attention = self.slot_attention.compete(torch.cat([slots, background], 1), keys, prior)
        return Binding(seeds, slots, logits, boxes, attention[:, :SEEDS])

    def with_labels(self, new: Sequence[str]) -> Head:
        """A copy that has these too, before `unknown`, and as yet never gives them."""
        *known, last = self.card.labels
        head, weights = Head(ModelCard((*known, *new, last), self.card.rooms)), self.state_dict()
        blank = {"propose.label": (0.0, _UNHEARD_OF), "correct.1": (0.0, 0.0)}
        for layer, values in blank.items():
            for name, value in zip((f"{layer}.weight", f"{layer}.bias"), values, strict=True):
                rows = weights[name].new_full((len(new), *weights[name].shape[1:]), value)
                weights[name] = torch.cat([weights[name][:-1], rows, weights[name][-1:]])
        head.load_state_dict(weights)
        return head.eval()

    def save(self, path: Path) -> None:
        weights = {name: tensor.half().contiguous() for name, tensor in self.state_dict().items()}
        with replacing(path) as scratch:
            save_file(weights, scratch, self.card.metadata())

    @classmethod
    def load(cls, path: Path) -> Head:
        head, weights = cls(ModelCard.read(path)), load_file(path)
        # In version 1 the look read the summary alone.
        lacking = head.room.in_features - weights["room.weight"].shape[1]
        weights["room.weight"] = functional.pad(weights["room.weight"], (0, lacking))
        head.load_state_dict(weights)
        return head.eval()


def whole_picture(features: Tensor, summary: Tensor) -> Tensor:
    """What the look is read from: the summary, and the mean of the last block's patches."""
    return torch.cat([summary, features[..., -backbone.WIDTH :].mean((1, 2)).to(summary.dtype)], -1)


def _claims(boxes: Tensor, logits: Tensor, rows: int, columns: int) -> Tensor:
    """Prior logits for the competition: a slot has a claim on its box, as strong as its score."""
    above, beside = beyond(boxes.detach(), rows, columns)
    strength = 2 * (logits.detach().amax(-1, keepdim=True).sigmoid() + 0.02).log() + 3
    prior = strength - 2 * (above.relu() + beside.relu()).flatten(2)
    return functional.pad(prior, (0, 0, 0, _BACKGROUND_SLOTS))


def _winners(masks: Tensor, scores: Tensor) -> tuple[Tensor, Tensor]:
    """The slot that takes each pixel, from 1, and by what margin over any rival and over none."""
    masks = masks.permute(0, 2, 3, 1) + _GENEROUS
    # Among slots that are all sure of a pixel, the likelier object takes it.
    claims = torch.minimum(masks, 0.25 * masks + (_SURE + (scores + 1e-3).log())[:, None, None])
    first, winner = claims.max(-1)
    second = claims.scatter(-1, winner[..., None], 0.0).amax(-1)
    return ((winner + 1) * (first > 0)).to(torch.uint8), (first - second).abs()


def _moments(attention: Tensor, boxes: Tensor, places: Tensor) -> Tensor:
    """The middle, spread and amount of what each slot won, relative to its seed's box."""
    with torch.autocast(attention.device.type, enabled=False):
        mass = attention.sum(-1, keepdim=True) + 1e-3
        mean = attention @ places / mass
        spread = ((attention @ places**2 / mass - mean**2).relu() + 0.08).sqrt()
    size = sides(boxes) + 0.5
    relative = [4 * (mean - centres(boxes)) / size, 2 * (3.5 * spread / size).log()]
    return torch.cat([*relative, 2 * mass / (area(boxes)[..., None] + 1)], -1).clamp(-3, 3)
