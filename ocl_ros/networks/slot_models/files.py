"""Building a model from its config, and keeping it in a safetensors file."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import torch

from ocl_ros.networks.slot_models.autoencoder import SlotAutoencoder
from ocl_ros.networks.slot_models.genesis import Genesis
from ocl_ros.networks.slot_models.model import SlotModel
from ocl_ros.networks.slot_models.monet import Monet
from ocl_ros.networks.slot_models.space import Space
from ocl_ros.networks.weight_files import load_weights, save_weights
from ocl_ros.values.configs import ARCHITECTURES
from ocl_ros.values.slot_models import KIND, SlotModelConfig

_MODELS: dict[str, Callable[[SlotModelConfig], SlotModel]] = dict(
    zip(ARCHITECTURES, (SlotAutoencoder, Monet, Genesis, Space), strict=True)
)


def build_model(config: SlotModelConfig, seed: int = 0) -> SlotModel:
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        return _MODELS[config.architecture](config)


def save_model(model: SlotModel, path: Path, notes: dict[str, str] | None = None) -> None:
    """`notes` go into the header, beside the config."""
    save_weights(model, path, KIND, (notes or {}) | model.config.metadata())


def load_model(path: Path) -> SlotModel:
    """On the CPU, in eval mode."""
    model = build_model(SlotModelConfig.read(path))
    load_weights(model, path)
    return model.eval()
