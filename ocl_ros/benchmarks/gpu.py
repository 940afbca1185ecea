"""What a frame costs on a GPU."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch

from ocl_ros.benchmarks.timing import median_ms
from ocl_ros.perception.model_files import ModelFiles
from ocl_ros.perception.runtimes import choose_device, grid_for
from ocl_ros.perception.torch_runtime import TorchRuntime
from ocl_ros.pipeline import Pipeline
from ocl_ros.values.configs import PRESETS, PerceptionConfig
from ocl_ros.values.frame import Frame
from ocl_ros.values.weights import HINTS


def gpu_figures(frames: Sequence[Frame], config: PerceptionConfig) -> dict[str, dict[str, float]]:
    """From decoded frames on the host. Each figure is of a second pass over them."""
    build = partial(TorchRuntime, ModelFiles.of(config.model), choose_device(config.device)[0])
    runtimes = {
        "fp16, CUDA graphs": build(),
        "fp16, eager": build(graphs=0),
        "fp32, eager": build(graphs=0, half=False),
    }
    rows = {}
    for name, runtime in runtimes.items():
        for _ in range(2):
            rows[name] = _network(runtime, frames, PRESETS[config.preset])
            rows[name]["pipeline, frames/s"] = _pipeline(Pipeline(config, runtime=runtime), frames)
    return rows


def _network(runtime: TorchRuntime, frames: Sequence[Frame], patches: int) -> dict[str, float]:
    pictures, hints = [frame.bgr for frame in frames], np.zeros((HINTS, 4), np.float32)
    height, width = pictures[0].shape[:2]
    grid = grid_for(width, height, patches)
    alone = median_ms(
        lambda n: runtime.predict(runtime.encode([pictures[n]], grid)[0], hints), len(pictures)
    )
    began, encoded = time.perf_counter(), []
    for first in range(0, len(pictures), runtime.batch):
        encoded += runtime.encode(pictures[first : first + runtime.batch], grid)
    torch.cuda.synchronize()
    backbone = time.perf_counter() - began
    for each in encoded:
        runtime.predict(each, hints)
    return {
        "image to masks, ms": alone,
        "batched backbone, frames/s": len(pictures) / backbone,
        "and the head, frames/s": len(pictures) / (time.perf_counter() - began),
    }


def _pipeline(pipeline: Pipeline, frames: Sequence[Frame]) -> float:
    began = time.perf_counter()
    for _ in pipeline.run(partial(frames.__getitem__, number) for number in range(len(frames))):
        pass
    pipeline.scene()
    return len(frames) / (time.perf_counter() - began)
