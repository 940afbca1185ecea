"""The models that learned without labels, as runtimes. They take no hints.

They are small, so they run in ONNX Runtime on the CPU, wherever the backbone is.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ocl_ros.perception.grouping import Reduction
from ocl_ros.perception.masks import shrink
from ocl_ros.perception.model_files import ModelFiles
from ocl_ros.perception.onnx_runtime import open_session
from ocl_ros.perception.runtimes import Encoder, Grid
from ocl_ros.perception.unlabelled import slots_of
from ocl_ros.values.slot_models import SlotModelConfig
from ocl_ros.values.weights import Patches, Prediction

Picture = tuple[np.ndarray, Grid]


class PixelRuntime:
    """Any of the four on pixels. The backbone runs only to look for taught objects."""

    batch = 1

    def __init__(self, files: ModelFiles, backbone: Encoder) -> None:
        self.device, self._backbone = backbone.device, backbone
        self._side = SlotModelConfig.read(files.head).size
        self._network = open_session(files.head_onnx, 1)

    def encode(self, pictures: Sequence[np.ndarray], grid: Grid) -> list[Picture]:
        return [(picture, grid) for picture in pictures]

    def predict(self, encoded: Picture, hints: np.ndarray) -> Prediction:
        bgr, grid = encoded
        rgb = shrink(bgr, (self._side, self._side))[None, ..., ::-1]
        masks, objects, latents = (out[0] for out in self._network.run(None, {"image": rgb}))
        return slots_of(masks, latents, grid, objects[..., ::-1])

    def patches(self, encoded: Picture) -> Patches:
        bgr, grid = encoded
        return self._backbone.patches(self._backbone.encode([bgr], grid)[0])


class FeatureRuntime:
    """Slot Attention on the backbone's features."""

    def __init__(self, files: ModelFiles, backbone: Encoder) -> None:
        self.device, self.batch, self._backbone = backbone.device, backbone.batch, backbone
        self._network = open_session(files.head_onnx, 1)
        self._reduce = Reduction.read(files.head)

    def encode(self, pictures: Sequence[np.ndarray], grid: Grid) -> list[Patches]:
        return [self._backbone.patches(each) for each in self._backbone.encode(pictures, grid)]

    def predict(self, encoded: Patches, hints: np.ndarray) -> Prediction:
        tokens, groups = self._reduce(encoded.features)
        masks, latents = self._network.run(None, {"tokens": tokens[None], "groups": groups[None]})
        return slots_of(masks[0], latents[0], encoded.grid)

    def patches(self, encoded: Patches) -> Patches:
        return encoded
