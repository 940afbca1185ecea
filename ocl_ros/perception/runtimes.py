"""Where the network runs, and at what size."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from ocl_ros.perception.model_files import ModelFiles
from ocl_ros.values.configs import PerceptionConfig
from ocl_ros.values.errors import ModelError
from ocl_ros.values.weights import FEATURE_SLOTS, Patches, Prediction

Grid = tuple[int, int]  # rows and columns of patches
_GPU_FILES = ("/dev/nvidia0", "/dev/nvgpu", "/dev/nvhost-gpu", "/dev/dxg")  # desktop, Jetsons, WSL


class Encoder(Protocol):
    device: str
    batch: int  # how many pictures `encode` likes at once

    def encode(self, pictures: Sequence[np.ndarray], grid: Grid) -> list[Any]: ...

    def patches(self, encoded: Any) -> Patches: ...


class Runtime(Encoder, Protocol):
    """Any slot model. The backbone is apart from the head, which alone waits for the frame before.

    A model may ignore the hints, know no label but `unknown`, and make no reconstruction.
    """

    def predict(self, encoded: Any, hints: np.ndarray) -> Prediction: ...


def grid_for(width: int, height: int, patches: int) -> Grid:
    """About so many patches, in the picture's own proportions."""
    aspect = min(max(width / height, 0.25), 4)
    rows = round(math.sqrt(patches / aspect))
    return rows, round(patches / rows)


def _available_cores() -> int:
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return available or 1


def cores_for(config: PerceptionConfig) -> int:
    return config.threads or min(_available_cores(), 4)


def spares_cores(config: PerceptionConfig) -> bool:
    """Whether `threads` leaves some to others, so that all our work must count against it."""
    return 0 < config.threads < _available_cores()


def choose_device(wanted: str) -> tuple[str, str]:
    """The device, and a line that says why. Torch is imported only if there is a GPU."""
    if wanted == "cpu":
        return "cpu", "cpu (int8), as asked"
    obstacle = "there is no NVIDIA GPU"
    if any(Path(file).exists() for file in _GPU_FILES):
        import torch

        if torch.cuda.is_available():
            return "cuda", f"cuda (fp16) on {torch.cuda.get_device_name()}"
        obstacle = f"there is a GPU, but torch {torch.__version__} cannot use it: " + (
            f"update the NVIDIA driver to one for CUDA {torch.version.cuda}"
            if torch.version.cuda
            else "install a CUDA build of torch (on a Jetson, NVIDIA's own)"
        )
    if wanted == "cuda":
        raise ModelError(f"device is cuda, but {obstacle}")
    return "cpu", f"cpu (int8): {obstacle}"


def open_backbone(device: str, *, threads: int) -> Encoder:
    if device == "cuda":
        from ocl_ros.perception.torch_runtime import TorchRuntime

        return TorchRuntime(ModelFiles.of(), device)
    from ocl_ros.perception.onnx_runtime import OnnxBackbone

    return OnnxBackbone(threads=threads)


def open_runtime(files: ModelFiles, device: str, *, threads: int) -> Runtime:
    files.require()
    if not files.labelled:
        from ocl_ros.perception.slot_runtimes import FeatureRuntime, PixelRuntime

        build = FeatureRuntime if files.kind == FEATURE_SLOTS else PixelRuntime
        return build(files, open_backbone(device, threads=threads))
    if device == "cuda":
        from ocl_ros.perception.torch_runtime import TorchRuntime

        return TorchRuntime(files, device)
    from ocl_ros.perception.onnx_runtime import OnnxRuntime

    return OnnxRuntime(files, threads=threads)
