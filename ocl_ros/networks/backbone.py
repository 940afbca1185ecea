"""DINOv2-small, frozen: an image in, patch features from three depths out."""

from __future__ import annotations

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from ocl_ros.values.weights import PATCH

WIDTH = 384
HEADS = 6
TAPS = (4, 8, 11)  # early blocks know edges, late ones know names
FEATURES = WIDTH * len(TAPS)
_TRAINED_GRID = 37


def standardise(bgr: Tensor) -> Tensor:
    """(..., 3) BGR bytes as RGB with ImageNet's mean and deviation."""
    blue, green, red = bgr.float().unbind(-1)
    return torch.stack(
        [(red - 123.675) / 58.395, (green - 116.28) / 57.12, (blue - 103.53) / 57.375], -1
    )


class Block(nn.Module):
    """One transformer block, with DINOv2's layer scales folded into its weights."""

    def __init__(self) -> None:
        super().__init__()
        self.norm1 = nn.LayerNorm(WIDTH, eps=1e-6)
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.out = nn.Linear(WIDTH, WIDTH)
        self.norm2 = nn.LayerNorm(WIDTH, eps=1e-6)
        self.fc1 = nn.Linear(WIDTH, 4 * WIDTH)
        self.fc2 = nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = tokens + self.out(self.attend(self.qkv(self.norm1(tokens))))
        return tokens + self.fc2(functional.gelu(self.fc1(self.norm2(tokens))))

    def attend(self, qkv: Tensor) -> Tensor:
        query, key, value = qkv.unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4).unbind(0)
        return functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)


class Backbone(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(3 * PATCH * PATCH, WIDTH)
        self.summary = nn.Parameter(torch.zeros(1, 1, WIDTH))
        self.places = nn.Parameter(torch.zeros(1, WIDTH, _TRAINED_GRID, _TRAINED_GRID))
        self.blocks = nn.ModuleList(Block() for _ in range(TAPS[-1] + 1))
        self.requires_grad_(False)

    def forward(self, bgr: Tensor) -> tuple[Tensor, Tensor]:
        """(b, 14 rows, 14 columns, 3) bytes to features (b, rows, columns, f) and a summary (b, w)."""
        batch, rows, columns = bgr.shape[0], bgr.shape[1] // PATCH, bgr.shape[2] // PATCH
        patches = bgr.reshape(batch, rows, PATCH, columns, PATCH * 3).transpose(2, 3)
        patches = patches.reshape(batch, rows * columns, -1).to(self.places.dtype) / 128 - 1
        places = functional.interpolate(self.places, (rows, columns), mode="bilinear")
        tokens = self.embed(patches) + places.flatten(2).transpose(1, 2)
        tokens = torch.cat([self.summary.expand(batch, -1, -1), tokens], 1)
        taps = []
        for depth, block in enumerate(self.blocks):
            tokens = block(tokens)
            if depth in TAPS:
                taps.append(functional.layer_norm(tokens, (WIDTH,)))
        features = torch.cat(taps, -1)[:, 1:].reshape(batch, rows, columns, FEATURES)
        return features, taps[-1][:, 0]

    @classmethod
    def load(cls, path: Path) -> Backbone:
        """From the published weights of `facebook/dinov2-small`."""
        backbone, published = cls(), load_file(path)
        # Standardising is linear, so it folds into the patch embedding.
        kernel = published["embeddings.patch_embeddings.projection.weight"].permute(0, 2, 3, 1)
        grey = standardise(torch.full((3,), 128))
        gain = standardise(torch.full((3,), 256)) - grey
        places = published["embeddings.position_embeddings"]
        weights = {
            "embed.weight": (kernel * gain).flip(-1).flatten(1),
            "embed.bias": published["embeddings.patch_embeddings.projection.bias"]
            + (kernel * grey).sum((1, 2, 3)),
            "summary": published["embeddings.cls_token"] + places[:, :1],
            "places": places[:, 1:].transpose(1, 2).reshape(backbone.places.shape),
        }
        for depth in range(len(backbone.blocks)):
            theirs, ours = f"encoder.layer.{depth}.", f"blocks.{depth}."
            for kind in ("weight", "bias"):
                parts = [
                    f"{theirs}attention.attention.{p}.{kind}" for p in ("query", "key", "value")
                ]
                weights[f"{ours}qkv.{kind}"] = torch.cat([published[part] for part in parts])
                for name, source in (("norm1", "norm1"), ("norm2", "norm2"), ("fc1", "mlp.fc1")):
                    weights[f"{ours}{name}.{kind}"] = published[f"{theirs}{source}.{kind}"]
                for name, source, n in (
                    ("out", "attention.output.dense", 1),
                    ("fc2", "mlp.fc2", 2),
                ):
                    tensor = published[f"{theirs}{source}.{kind}"]
                    scale = published[f"{theirs}layer_scale{n}.lambda1"]
                    weights[f"{ours}{name}.{kind}"] = tensor * (
                        scale[:, None] if kind == "weight" else scale
                    )
        backbone.load_state_dict(weights)
        return backbone.eval()
