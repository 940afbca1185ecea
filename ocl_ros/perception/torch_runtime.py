"""The GPU path: half precision, with each half of the network replayed as a CUDA graph."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ocl_ros.networks.backbone import Backbone
from ocl_ros.networks.head import Head
from ocl_ros.perception.model_files import ModelFiles, backbone_weights
from ocl_ros.perception.runtimes import Grid
from ocl_ros.values.errors import InputError
from ocl_ros.values.weights import MASK_ZOOM, PATCH, Patches, Prediction

Tensors = tuple[Tensor, ...]
_MOST_GRAPHS = 4  # a camera needs one or two; photos of many sizes would fill the memory


class Replay:
    """Runs a function of tensors. On CUDA it is recorded once for each shape, then replayed."""

    def __init__(self, function: Callable[..., Tensors], most: int) -> None:
        self._function, self._most = function, most
        self._graphs: dict[object, tuple[torch.cuda.CUDAGraph, Tensors, Tensors]] = {}
        self._last: object = None

    def __call__(self, *inputs: Tensor, options: tuple[int, ...] = ()) -> Tensors:
        key = options, tuple(tensor.shape for tensor in inputs)
        again, self._last = key == self._last, key
        if key not in self._graphs:
            full = len(self._graphs) == self._most
            if not inputs[0].is_cuda or (full and not (again and self._most)):
                return self._function(*inputs, *options)
            if full:  # or the views of taught examples could keep the camera's shape out for good
                del self._graphs[next(iter(self._graphs))]
            self._graphs[key] = self._record(tuple(tensor.clone() for tensor in inputs), options)
        graph, fixed, outputs = self._graphs[key]
        for place, tensor in zip(fixed, inputs, strict=True):
            place.copy_(tensor)
        graph.replay()
        return tuple(output.clone() for output in outputs)

    def _record(
        self, fixed: Tensors, options: tuple[int, ...]
    ) -> tuple[torch.cuda.CUDAGraph, Tensors, Tensors]:
        side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):  # libraries choose kernels and allocate on their first calls
            for _ in range(2):
                self._function(*fixed, *options)
        torch.cuda.current_stream().wait_stream(side)
        with torch.cuda.graph(graph):
            outputs = self._function(*fixed, *options)
        return graph, fixed, outputs


class TorchRuntime:
    def __init__(
        self, files: ModelFiles, device: str, *, half: bool = True, graphs: int = _MOST_GRAPHS
    ) -> None:
        self.device, self.batch = device, 16 if device == "cuda" else 1
        self._half, dtype = half, torch.float16 if half else torch.float32
        self._backbone = Backbone.load(backbone_weights()).to(device, dtype)
        self.head = Head.load(files.head).to(device)
        for layer in self.head.modules():
            if isinstance(
                layer, nn.Linear | nn.Conv2d
            ):  # or autocast would convert them at each frame
                layer.to(dtype)
        self._encode, self._predict = Replay(self._features, graphs), Replay(self.head, graphs)
        self._lock = threading.Lock()  # no other thread may use the GPU while a graph is recorded

    def encode(self, pictures: Sequence[np.ndarray], grid: Grid) -> list[Tensors]:
        with self._running():
            shape, pinned = (len(pictures), *pictures[0].shape), self.device == "cuda"
            batch = torch.empty(shape, dtype=torch.uint8, pin_memory=pinned)
            np.stack(pictures, out=batch.numpy())
            parts = self._encode(batch.to(self.device, non_blocking=True), options=grid)
        return list(zip(*(part.split(1) for part in parts), strict=True))

    def predict(self, encoded: Tensors, hints: np.ndarray) -> Prediction:
        # Boxes and scores stay in single precision. Autocast's cache cannot be recorded.
        mixed = torch.autocast(self.device, torch.float16, self._half, cache_enabled=False)
        with self._running(), mixed:
            outputs = self._predict(*encoded, torch.tensor(hints[None], device=self.device))
            on_host = [output[0].to("cpu", non_blocking=True) for output in outputs]
            if self.device == "cuda":
                torch.cuda.current_stream().synchronize()
            return Prediction._make([*(output.numpy() for output in on_host), None])

    def patches(self, encoded: Tensors) -> Patches:
        features, _, guide = encoded
        with self._running():
            colours = guide[0].round().byte().contiguous()
            return Patches(features[0].float().cpu().numpy(), colours.cpu().numpy())

    def _features(self, pictures: Tensor, rows: int, columns: int) -> Tensors:
        image = _shrink(pictures.permute(0, 3, 1, 2).float(), rows * PATCH, columns * PATCH)
        guide = _shrink(image, rows * MASK_ZOOM, columns * MASK_ZOOM)
        return *self._backbone(image.permute(0, 2, 3, 1)), guide.permute(0, 2, 3, 1)

    @contextmanager
    def _running(self) -> Iterator[None]:
        try:
            with self._lock, torch.inference_mode():
                yield
        except torch.cuda.OutOfMemoryError as error:
            raise InputError("the GPU is out of memory") from error


def _shrink(images: Tensor, height: int, width: int) -> Tensor:
    return functional.interpolate(images, (height, width), mode="bilinear", antialias=True)
