"""What the benchmarks compare: our presets and runtimes, and DETR in two runtimes."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from ocl_ros.benchmarks.scores import LOW_SCORE
from ocl_ros.camera.photos import read_photo
from ocl_ros.networks.export import export
from ocl_ros.perception.model_files import ModelFiles
from ocl_ros.perception.onnx_runtime import open_session
from ocl_ros.perception.runtimes import cores_for
from ocl_ros.perception.stage import Sight
from ocl_ros.perception.streams import Source
from ocl_ros.perception.torch_runtime import TorchRuntime
from ocl_ros.pipeline import Pipeline
from ocl_ros.training.detections import Detections
from ocl_ros.training.teachers import Detr
from ocl_ros.values.configs import PRESETS, PerceptionConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.frame import Frame

PEER = "DETR-ResNet-50"
UNTIMED = "default, fp16 torch"  # the GPU's arithmetic, which a CPU only emulates


class Contender(Protocol):
    def detect(self, photos: Sequence[Path]) -> list[Detections]: ...

    def process(self, sources: Iterable[Source]) -> int:
        """Does its whole job on a recording, decoding included; returns the frames done."""


class Ours:
    """The whole pipeline."""

    def __init__(self, config: PerceptionConfig, runtime: TorchRuntime | None = None) -> None:
        self._config, self._pipeline = config, Pipeline(config, runtime=runtime)

    def sights(self, photos: Sequence[Path], min_score: float) -> Iterable[Sight]:
        self._pipeline.perception.config = replace(self._config, min_score=min_score)
        for result in self._pipeline.photos(photos):
            if isinstance(result, InputError):
                raise result
            yield result[0]

    def detect(self, photos: Sequence[Path]) -> list[Detections]:
        return [Detections.of(sight.slots) for sight in self.sights(photos, LOW_SCORE)]

    def process(self, sources: Iterable[Source]) -> int:
        self._pipeline.perception.config = self._config
        self._pipeline.reset()
        done = sum(isinstance(result, Sight) for result in self._pipeline.run(sources))
        self._pipeline.scene()
        return done


class Peer:
    def __init__(self, detr: Detr) -> None:
        self._detr = detr

    def detect(self, photos: Sequence[Path]) -> list[Detections]:
        return [self._detr(read_photo(photo)) for photo in photos]

    def process(self, sources: Iterable[Source]) -> int:
        frames: Iterable[Frame] = (source() for source in sources)
        return len([self._detr(frame.bgr) for frame in frames])


class _ChannelsLast(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        output = self.model(pixels.permute(0, 3, 1, 2))
        return output.logits, output.pred_boxes


class OnnxDetr(Detr):
    """Exported and quantised exactly as our networks are."""

    @cached_property
    def _session(self) -> Any:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "detr.onnx")
            export(_ChannelsLast(self.model), {"pixels": torch.zeros(1, 480, 640, 3)}, path)
            return open_session(path, torch.get_num_threads())

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        logits, boxes = self._session.run(None, {"pixels": pixels.permute(0, 2, 3, 1).numpy()})
        return torch.from_numpy(logits), torch.from_numpy(boxes)


def contenders(config: PerceptionConfig) -> dict[str, Callable[[], Contender]]:
    """By name, the peer first. Each is built only when it is wanted."""
    torch.set_num_threads(cores_for(config))

    def in_torch(*, half: bool = False, iterations: bool = True) -> Ours:
        runtime = TorchRuntime(ModelFiles.of(config.model), "cpu", half=half)
        runtime.head.iterations *= iterations
        return Ours(config, runtime)

    return {
        PEER: lambda: Peer(Detr()),
        f"{PEER}, ONNX Runtime int8": lambda: Peer(OnnxDetr()),
        **{preset: partial(Ours, replace(config, preset=preset)) for preset in PRESETS},
        "default, fp32 torch": in_torch,
        "default, fp32 torch, no iterations": partial(in_torch, iterations=False),
        UNTIMED: partial(in_torch, half=True),
    }
