"""The model cache: what `ocl fetch` prepares, and what a node needs to find there."""

from __future__ import annotations

import hashlib
import shutil
from dataclasses import dataclass
from pathlib import Path

from ocl_ros.values.errors import ModelError
from ocl_ros.values.folders import cache_folder, replacing
from ocl_ros.values.labels import UNKNOWN
from ocl_ros.values.slot_models import KIND as PIXEL_SLOTS
from ocl_ros.values.slot_models import SlotModelConfig
from ocl_ros.values.weights import (
    FEATURE_SLOTS,
    SHIPPED_HEAD,
    ModelCard,
    read_header,
    read_metadata,
)

BACKBONE = "facebook/dinov2-small"
_BACKBONE_SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
_EXPORT = 2  # raise it when the networks' code changes, so that old exports are not used


@dataclass(frozen=True)
class ModelFiles:
    head: Path  # or a model that learned without labels, which takes its place
    kind: str
    card: ModelCard
    model_id: str  # names the head's weights, and so the space of its latents

    @classmethod
    def of(cls, model: str = "") -> ModelFiles:
        """For the file at path `model`, or the shipped head."""
        head = Path(model).expanduser() if model else SHIPPED_HEAD
        kind, card = read_header(head).get("kind", ""), ModelCard((UNKNOWN,), ())
        if kind == PIXEL_SLOTS:
            SlotModelConfig.read(head)
        elif kind == FEATURE_SLOTS:
            read_metadata(head, kind)
        else:
            card = ModelCard.read(head)
        return cls(head, kind, card, hashlib.sha256(head.read_bytes()).hexdigest()[:12])

    @property
    def labelled(self) -> bool:
        return self.kind == "head"

    @property
    def head_onnx(self) -> Path:
        return cache_folder() / f"head-{self.model_id}-{_EXPORT}.onnx"

    @property
    def ready(self) -> bool:
        return all(p.exists() for p in (backbone_weights(), backbone_onnx(), self.head_onnx))

    def require(self) -> None:
        if not self.ready:
            option = "" if self.head == SHIPPED_HEAD else f" --model {self.head}"
            raise ModelError(
                f"the model is not prepared in {cache_folder()}: run `ocl fetch{option}`, "
                "or copy that folder from a machine that has"
            )

    def fetch(self) -> None:
        fetch_backbone()
        if not self.head_onnx.exists():
            from ocl_ros.networks.export import export_model

            export_model(self.head, self.kind, self.head_onnx)


def backbone_weights() -> Path:
    return cache_folder() / "dinov2-small.safetensors"


def backbone_onnx() -> Path:
    return cache_folder() / f"dinov2-small-{_EXPORT}.onnx"


def fetch_backbone() -> None:
    """The only use of the network at run time."""
    if not backbone_weights().exists():
        from huggingface_hub import hf_hub_download

        try:
            download = Path(hf_hub_download(BACKBONE, "model.safetensors"))
        except OSError as error:
            raise ModelError(
                f"cannot download {BACKBONE} from huggingface.co ({type(error).__name__}): run "
                f"`ocl fetch` on a machine that is online, and copy its {cache_folder()} here"
            ) from error
        if hashlib.sha256(download.read_bytes()).hexdigest() != _BACKBONE_SHA256:
            raise ModelError(f"{download} is not the {BACKBONE} that the head was trained on")
        with replacing(backbone_weights()) as scratch:
            shutil.copyfile(download, scratch)
    if not backbone_onnx().exists():
        from ocl_ros.networks.backbone import Backbone
        from ocl_ros.networks.export import export_backbone

        export_backbone(Backbone.load(backbone_weights()), backbone_onnx())
