"""Box arithmetic on tensors whose last axis is (x0, y0, x1, y1). Everything broadcasts."""

from __future__ import annotations

import torch
from torch import Tensor


def sides(boxes: Tensor) -> Tensor:
    return (boxes[..., 2:] - boxes[..., :2]).clamp(min=1e-2)


def centres(boxes: Tensor) -> Tensor:
    return (boxes[..., 2:] + boxes[..., :2]) / 2


def area(boxes: Tensor) -> Tensor:
    width, height = sides(boxes).unbind(-1)
    return width * height


def intersection(first: Tensor, second: Tensor) -> Tensor:
    (ax0, ay0, ax1, ay1), (bx0, by0, bx1, by1) = first.unbind(-1), second.unbind(-1)
    width = torch.minimum(ax1, bx1) - torch.maximum(ax0, bx0)
    height = torch.minimum(ay1, by1) - torch.maximum(ay0, by0)
    return width.relu() * height.relu()


def iou(first: Tensor, second: Tensor) -> Tensor:
    shared = intersection(first, second)
    return shared / (area(first) + area(second) - shared)


def beyond(boxes: Tensor, rows: int, columns: int, *, zoom: int = 1) -> tuple[Tensor, Tensor]:
    """How far each row (..., rows, 1) and column (..., 1, columns) of a grid lies outside a box."""
    x0, y0, x1, y1 = boxes[..., None].unbind(-2)
    x = (torch.arange(columns, device=boxes.device) + 0.5) / zoom
    y = (torch.arange(rows, device=boxes.device) + 0.5) / zoom
    return torch.maximum(y0 - y, y - y1)[..., None], torch.maximum(x0 - x, x - x1)[..., None, :]


def cell_centres(rows: int, columns: int, device: torch.device) -> Tensor:
    """(rows * columns, 2) as (x, y)."""
    y, x = torch.meshgrid(
        torch.arange(rows, device=device), torch.arange(columns, device=device), indexing="ij"
    )
    return torch.stack([x, y], -1).reshape(-1, 2).float() + 0.5


def take(values: Tensor, indices: Tensor) -> Tensor:
    """Rows `indices` (b, k) of `values` (b, n, d)."""
    return values.gather(1, indices[..., None].expand(-1, -1, values.shape[-1]))
