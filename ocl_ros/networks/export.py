"""The torch networks as int8 ONNX files, so that on a CPU no node imports torch."""

from __future__ import annotations

import logging
import math
import tempfile
import warnings
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from ocl_ros.networks.backbone import FEATURES, WIDTH, Backbone
from ocl_ros.networks.feature_slots import FeatureSlots
from ocl_ros.networks.head import Head
from ocl_ros.networks.slot_models.files import load_model
from ocl_ros.values.folders import replacing
from ocl_ros.values.slot_models import KIND as PIXEL_SLOTS
from ocl_ros.values.weights import FEATURE_SLOTS, HINTS, MASK_ZOOM, PATCH, TOKEN

_ROWS, _COLUMNS = 18, 24  # for tracing only: the files take any size
_WORTH_QUANTISING = 30_000  # weights; the small output layers keep their precision


def export_backbone(backbone: Backbone, path: Path) -> None:
    image = torch.zeros(1, _ROWS * PATCH, _COLUMNS * PATCH, 3, dtype=torch.uint8)
    export(backbone, {"image": image}, path)


def export_model(weights: Path, kind: str, path: Path) -> None:
    """Any that perception can run. Those without labels are too small to gain from int8."""
    if kind == PIXEL_SLOTS:
        model = load_model(weights)
        image = torch.zeros(1, model.config.size, model.config.size, 3, dtype=torch.uint8)
        export(model, {"image": image}, path, int8=False)
    elif kind == FEATURE_SLOTS:
        inputs = {
            "tokens": torch.zeros(1, _ROWS, _COLUMNS, TOKEN),
            "groups": torch.ones(1, _ROWS, _COLUMNS, 1, dtype=torch.uint8),
        }
        export(FeatureSlots.load(weights), inputs, path, int8=False)
    else:
        export_head(Head.load(weights), path)


def export_head(head: Head, path: Path) -> None:
    inputs = {
        "features": torch.zeros(1, _ROWS, _COLUMNS, FEATURES),
        "summary": torch.zeros(1, WIDTH),
        "guide": torch.zeros(1, _ROWS * MASK_ZOOM, _COLUMNS * MASK_ZOOM, 3, dtype=torch.uint8),
        "hints": torch.zeros(1, HINTS, 4),
    }
    export(head, inputs, path)


def export(network: nn.Module, inputs: dict[str, Tensor], path: Path, *, int8: bool = True) -> None:
    """Inputs with four axes are pictures or grids, channels last, of any height and width."""
    axes = {
        name: {1: f"{name}_rows", 2: f"{name}_columns"}
        for name, tensor in inputs.items()
        if tensor.dim() == 4
    }
    with tempfile.TemporaryDirectory() as folder, replacing(path) as scratch:
        traced = Path(folder, "fp32.onnx") if int8 else scratch
        with warnings.catch_warnings(), torch.no_grad():
            warnings.simplefilter("ignore")
            # The tracing exporter takes seconds, and is the one that a Jetson's torch has.
            torch.onnx.export(
                network.eval(), tuple(inputs.values()), traced, input_names=list(inputs),
                dynamic_axes=axes, opset_version=17, dynamo=False,
            )  # fmt: skip
        if int8:
            _quantise(traced, scratch)


def _quantise(source: Path, target: Path) -> None:
    graph = onnx.load(source).graph
    large = {w.name for w in graph.initializer if math.prod(w.dims) > _WORTH_QUANTISING}
    nodes = [n.name for n in graph.node if n.op_type == "MatMul" and n.input[1] in large]
    logging.disable(logging.WARNING)  # its advice to pre-process is for static quantisation
    try:
        quantize_dynamic(
            source, target, nodes_to_quantize=nodes, per_channel=True, weight_type=QuantType.QInt8
        )
    finally:
        logging.disable(logging.NOTSET)
