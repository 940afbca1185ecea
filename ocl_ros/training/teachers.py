"""The large models that label photos for us. DETR is also the peer in the benchmarks."""

from __future__ import annotations

import re
from typing import Any

import cv2
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch.nn import functional
from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig, SamConfig, SamModel

from ocl_ros.networks.backbone import standardise
from ocl_ros.training.detections import Detections
from ocl_ros.values.labels import canonical

DETR = "facebook/detr-resnet-50"
SAM = "facebook/sam-vit-base"
SAM_SIDE = 448  # two of its attention windows: a fifth of the cost of its own 1024

# DETR lists these among its classes, but COCO has no example of them, so it never finds one.
_NEVER_ANNOTATED = {
    "blender", "desk", "door", "eye_glasses", "hat", "mirror", "n/a", "plate", "shoe",
    "street_sign", "window",
}  # fmt: skip

# The checkpoint names its ResNet as timm does; these give the names inside transformers.
_RESNET_NAMES = (
    (r"model\.conv1", "model.embedder.embedder.convolution"),
    (r"model\.bn1", "model.embedder.embedder.normalization"),
    (r"downsample\.0", "shortcut.convolution"),
    (r"downsample\.1", "shortcut.normalization"),
    *((rf"model\.layer{n + 1}", f"model.encoder.stages.{n}.layers") for n in range(4)),
    *((rf"\.conv{n + 1}\.", f".layer.{n}.convolution.") for n in range(3)),
    *((rf"\.bn{n + 1}\.", f".layer.{n}.normalization.") for n in range(3)),
)


def _channels_first(bgr: np.ndarray, size: tuple[int, int]) -> torch.Tensor:
    return standardise(torch.from_numpy(cv2.resize(bgr, size))[None]).permute(0, 3, 1, 2)


class Detr:
    """DETR-ResNet-50, loaded without timm or torchvision."""

    def __init__(self, *, dtype: torch.dtype = torch.float32) -> None:
        weights = {}
        for name, tensor in load_file(hf_hub_download(DETR, "model.safetensors")).items():
            renamed = name
            for pattern, replacement in _RESNET_NAMES:
                renamed = re.sub(pattern, replacement, renamed)
            if "num_batches" not in name:
                weights[renamed] = tensor
        settings, _ = DetrConfig.get_config_dict(DETR)
        settings.pop("backbone")
        settings.update(
            use_timm_backbone=False, backbone_config=ResNetConfig(out_features=["stage4"])
        )
        self.model: Any = DetrForObjectDetection.from_pretrained(
            None, config=DetrConfig(**settings), state_dict=weights, dtype=dtype
        ).eval()
        names = self.model.config.id2label
        self.labels = [canonical(names[index]) for index in range(len(names))]
        self.known = set(self.labels) - _NEVER_ANNOTATED

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        output = self.model(pixels.to(self.model.dtype))
        return output.logits.float(), output.pred_boxes.float()

    @torch.inference_mode()
    def __call__(self, bgr: np.ndarray, *, short_side: int = 480) -> Detections:
        height, width = bgr.shape[:2]
        scale = short_side / min(height, width)
        pixels = _channels_first(bgr, (round(width * scale), round(height * scale)))
        logits, boxes = self.forward(pixels)
        scores, classes = logits[0].softmax(-1)[:, :-1].max(-1)
        centres, halves = boxes[0, :, :2].numpy(), boxes[0, :, 2:].numpy() / 2
        corners = np.hstack([centres - halves, centres + halves]) * (width, height, width, height)
        return Detections([self.labels[c] for c in classes], scores.numpy(), corners)


class Sam:
    """Segment Anything: a mask for each box."""

    def __init__(self) -> None:
        config: Any = SamConfig.from_pretrained(SAM)
        cells = SAM_SIDE // config.vision_config.patch_size
        config.vision_config.image_size = config.prompt_encoder_config.image_size = SAM_SIDE
        config.prompt_encoder_config.image_embedding_size = cells
        weights = load_file(hf_hub_download(SAM, "model.safetensors"))
        places = weights["vision_encoder.pos_embed"].permute(0, 3, 1, 2)
        places = functional.interpolate(places, (cells, cells), mode="bicubic")
        weights["vision_encoder.pos_embed"] = places.permute(0, 2, 3, 1).contiguous()
        for name, offsets in weights.items():
            if "rel_pos" in name and len(offsets) > 2 * cells - 1:
                resized = functional.interpolate(offsets.T[None], 2 * cells - 1, mode="linear")
                weights[name] = resized[0].T.contiguous()
        self.model: Any = SamModel.from_pretrained(None, config=config, state_dict=weights).eval()
        self.model.vision_encoder.to(torch.bfloat16)

    @torch.inference_mode()
    def __call__(self, bgr: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        height, width = bgr.shape[:2]
        pixels = _channels_first(bgr, (SAM_SIDE, SAM_SIDE)).to(torch.bfloat16)
        embedding = self.model.get_image_embeddings(pixels).float()
        prompts = torch.tensor(boxes * SAM_SIDE / (width, height, width, height)).float()
        with torch.autocast("cpu", torch.bfloat16):
            output = self.model(
                image_embeddings=embedding, input_boxes=prompts[None], multimask_output=False
            )
        logits = output.pred_masks[0].float()
        masks: np.ndarray = functional.interpolate(logits, (height, width), mode="bilinear").numpy()
        return masks[:, 0] > 0
