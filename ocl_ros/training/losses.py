"""What the head is taught: many patches propose each thing, and exactly one slot claims it.

The last label is taught as "a thing of any kind"; the head makes `unknown` of it.
"""

from __future__ import annotations

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional

from ocl_ros.networks.boxes import beyond, cell_centres, centres, iou, sides, take
from ocl_ros.networks.head import Binding, Head, whole_picture
from ocl_ros.networks.seeds import Proposals
from ocl_ros.training.feature_cache import Batch
from ocl_ros.values.weights import MASK_ZOOM

_PATCHES_A_THING = 7
_MASKS_A_VIEW = 8
_UNLISTED_THING = 0.1


def head_losses(head: Head, batch: Batch) -> dict[str, Tensor]:
    rows, columns = batch.features.shape[1:3]
    proposals = head.propose(batch.features)
    bound = head.bind(proposals, torch.zeros_like(batch.boxes[:, :1]), rows, columns)
    blame = blame_for_guesses(batch)
    whole = whole_picture(batch.features, batch.summary)
    room = head.room(functional.dropout(whole, 0.2, head.training)).float()
    room_loss = functional.cross_entropy(
        room, batch.room[:, 0], ignore_index=-1, reduction="sum", label_smoothing=0.05
    )
    owners = match_slots(bound, batch)
    return {
        **_claim_losses("seed", proposals, _assign_patches(proposals, batch), batch, blame),
        **_claim_losses("slot", bound, owners, batch, take(blame, bound.seeds)),
        **_mask_losses(head, proposals, bound, owners, batch),
        "room": 0.3 * room_loss / len(room),
    }


def blame_for_guesses(batch: Batch) -> Tensor:
    """(b, n, labels): the weight of a wrong guess at each patch; none inside a crowd of that label."""
    above, beside = beyond(batch.boxes, *batch.features.shape[1:3])
    inside = ((above < 0.3) & (beside < 0.3)).flatten(2) & batch.crowd[..., None]
    labels = functional.one_hot(batch.labels, batch.complete.shape[1]).float()
    labels = labels.maximum(labels[..., -1:])  # a nameless crowd could be anything
    labels[..., -1] = 1  # and any crowd is made of things
    return (inside.transpose(1, 2).float() @ labels == 0) * batch.complete[:, None]


@torch.no_grad()
def _assign_patches(proposals: Proposals, batch: Batch) -> Tensor:
    """(b, n): the thing that each patch should propose, or -1. Those that do it best keep it."""
    rows, columns = batch.features.shape[1:3]
    above, beside = beyond(batch.boxes, rows, columns)
    places = cell_centres(rows, columns, batch.boxes.device)
    offset = (places - centres(batch.boxes)[:, :, None]) / (
        sides(batch.boxes)[:, :, None] / 2 + 0.5
    )
    distance = (offset**2).sum(-1)
    allowed = ((above < 0) & (beside < 0)).flatten(2) | (distance == distance.amin(2, keepdim=True))
    cover = batch.masks[..., 1::2, 1::2].float()
    cover = functional.avg_pool2d(cover, MASK_ZOOM // 2).flatten(2) / 255
    overlap = iou(batch.boxes[:, :, None], proposals.boxes[:, None])
    score = take(proposals.logits.transpose(1, 2), batch.labels).sigmoid()
    merit = (overlap + 0.05) ** 3 * (score + 0.01).sqrt() * (-distance).exp() * (cover + 0.2)
    merit *= allowed & ~batch.crowd[..., None]
    chosen = (merit >= merit.topk(_PATCHES_A_THING).values[..., -1:]) & (merit > 0)
    strongest, owners = ((overlap + 0.01) * chosen).max(1)
    return owners.masked_fill(strongest == 0, -1)


@torch.no_grad()
def match_slots(bound: Binding, batch: Batch) -> Tensor:
    """(b, k): the thing that each slot should claim, one to one, or -1."""
    overlap = iou(batch.boxes[:, :, None], bound.boxes[:, None])
    score = take(bound.logits.transpose(1, 2), batch.labels).sigmoid()
    merits = overlap**2 * score.sqrt() * (overlap > 0.2) * ~batch.crowd[..., None]
    owners = torch.full(bound.seeds.shape, -1)
    for view, merit in enumerate(merits.cpu().numpy()):
        things, slots = linear_sum_assignment(merit, maximize=True)
        real = merit[things, slots] > 0
        owners[view, slots[real]] = torch.from_numpy(things[real])
    return owners.to(overlap.device)


def _claim_losses(
    name: str, claims: Proposals | Binding, owners: Tensor, batch: Batch, blame: Tensor
) -> dict[str, Tensor]:
    """Quality focal loss on the labels, where a claim's target grows with its IoU, and box loss."""
    where = (owners >= 0).nonzero(as_tuple=True)
    things, count = (where[0], owners[where]), max(len(where[0]), 8)
    boxes, true = claims.boxes[where], batch.boxes[things]
    overlap = iou(boxes, true)
    target = torch.zeros_like(claims.logits)
    quality = (1.25 * overlap.detach()).clamp(0.1, 1)
    target[where[0], where[1], batch.labels[things]] = target[where[0], where[1], -1] = quality
    # No set outlines every thing, so away from the known ones, a claim to be a thing costs little.
    fits = iou(batch.boxes[:, :, None], claims.boxes.detach()[:, None]).amax(1)
    blame = blame.clone()
    blame[..., -1] *= torch.where(fits > 0.25, 1, _UNLISTED_THING)
    weight = (
        blame.masked_fill((owners >= 0)[..., None], 1) * (claims.logits.sigmoid() - target) ** 2
    )
    entropy = functional.binary_cross_entropy_with_logits(claims.logits, target, reduction="none")
    slip = ((boxes - true).abs() / (sides(true).repeat(1, 2) + 1)).mean(-1)
    return {
        f"{name}_label": 2 * (weight * entropy).sum() / count,
        f"{name}_box": (1 - overlap + 1.5 * slip).sum() / count,
    }


def _mask_losses(
    head: Head, proposals: Proposals, bound: Binding, owners: Tensor, batch: Batch
) -> dict[str, Tensor]:
    outlined = batch.masks.flatten(2).amax(2) > 0
    usable = (owners >= 0) & outlined.gather(1, owners.clamp(min=0))
    views = usable.any(1).nonzero()[:, 0]
    if not len(views):
        return {}
    draw = (usable * (1 + torch.rand(usable.shape, device=usable.device)))[views].topk(
        _MASKS_A_VIEW
    )
    slots, boxes, attention = (
        take(part[views], draw.indices)
        for part in (bound.slots, bound.boxes.detach(), bound.attention)
    )
    real = draw.values > 0
    logits = head.mask(proposals.tokens[views], batch.guide[views], slots, boxes, attention)[real]
    true = batch.masks[views[:, None], owners[views].gather(1, draw.indices)][real].float() / 255
    share = attention[real].exp().clamp(1e-4, 1 - 1e-4)
    coarse = functional.avg_pool2d(true, MASK_ZOOM).flatten(1)
    return {
        "mask": 1.5 * _outline_loss(logits.flatten(1), true.flatten(1)),
        "attention": 0.5 * _outline_loss(share.logit(), coarse),
    }


def _outline_loss(logits: Tensor, true: Tensor) -> Tensor:
    """Dice, and cross-entropy relative to the thing's size, so that a cup counts as a sofa does."""
    guess, size = logits.sigmoid(), true.sum(1)
    dice = 1 - (2 * (guess * true).sum(1) + 0.1) / ((guess**2).sum(1) + (true**2).sum(1) + 0.1)
    entropy = functional.binary_cross_entropy_with_logits(logits, true, reduction="none").sum(1)
    return (dice + 0.3 * entropy / (size + 0.02 * true.shape[1])).mean()
