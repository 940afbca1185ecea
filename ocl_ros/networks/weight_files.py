"""A network's weights in a safetensors file."""

from __future__ import annotations

from pathlib import Path

from safetensors.torch import load_file, save_file
from torch import nn

from ocl_ros.values.errors import ModelError
from ocl_ros.values.folders import replacing
from ocl_ros.values.weights import VERSIONS


def save_weights(
    network: nn.Module, path: Path, kind: str, about: dict[str, str] | None = None
) -> None:
    """The header holds `about`, the `kind`, and that kind's newest version."""
    tensors = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    header = (about or {}) | {"kind": kind, "version": str(VERSIONS[kind])}
    with replacing(path) as scratch:
        save_file(tensors, scratch, header)


def load_weights(network: nn.Module, path: Path) -> None:
    """From a file whose header has been checked."""
    try:
        network.load_state_dict(load_file(path))
    except RuntimeError as error:
        raise ModelError(f"{path} does not hold the weights that its header describes") from error
