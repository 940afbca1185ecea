"""The CPU path: int8 networks in ONNX Runtime."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime

from ocl_ros.perception.masks import shrink
from ocl_ros.perception.model_files import ModelFiles, backbone_onnx
from ocl_ros.perception.runtimes import Grid
from ocl_ros.values.errors import ModelError
from ocl_ros.values.weights import MASK_ZOOM, PATCH, Patches, Prediction

_CPU_INFO = Path("/proc/cpuinfo")


def network_inputs(bgr: np.ndarray, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The picture at the backbone's size and at the masks'."""
    rows, columns = grid
    image = shrink(bgr, (columns * PATCH, rows * PATCH))
    return image, shrink(image, (columns * MASK_ZOOM, rows * MASK_ZOOM))


def open_session(path: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Idle workers must sleep: the other nodes, and the robot, share these cores.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # On an x86 without VNNI, signed 8-bit products saturate. With VNNI the cure only costs a third.
    if not (_CPU_INFO.exists() and "vnni" in _CPU_INFO.read_text()):
        options.add_session_config_entry("session.x64quantprecision", "1")
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # its errors share no base class
        raise ModelError(
            f"cannot load {path} ({type(error).__name__}): delete it and run `ocl fetch`"
        ) from error


class OnnxBackbone:
    device = "cpu"
    batch = 1

    def __init__(self, *, threads: int) -> None:
        self._backbone = open_session(backbone_onnx(), threads)

    def encode(self, pictures: Sequence[np.ndarray], grid: Grid) -> list[dict[str, np.ndarray]]:
        encoded = []
        for picture in pictures:
            image, guide = network_inputs(picture, grid)
            features, summary = self._backbone.run(None, {"image": image[None]})
            encoded.append({"features": features, "summary": summary, "guide": guide[None]})
        return encoded

    def patches(self, encoded: dict[str, np.ndarray]) -> Patches:
        return Patches(encoded["features"][0], encoded["guide"][0])


class OnnxRuntime(OnnxBackbone):
    def __init__(self, files: ModelFiles, *, threads: int) -> None:
        super().__init__(threads=threads)
        self._head = open_session(files.head_onnx, 1)

    def predict(self, encoded: dict[str, np.ndarray], hints: np.ndarray) -> Prediction:
        return Prediction(
            *(out[0] for out in self._head.run(None, encoded | {"hints": hints[None]}))
        )
