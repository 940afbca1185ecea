"""A network and its optimisers, part of the way through their training."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.optim import Optimizer

from ocl_ros.values.folders import replacing


def save_checkpoint(
    path: Path, step: int, network: nn.Module, optimisers: Sequence[Optimizer]
) -> None:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for index, optimiser in enumerate(optimisers):
        for parameter, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{index}/{parameter}/{name}": value for name, value in state.items()}
    with replacing(path) as scratch:
        on_host = {name: value.cpu().contiguous() for name, value in tensors.items()}
        save_file(on_host | {"step": torch.tensor(step)}, scratch)


def restore_checkpoint(path: Path, network: nn.Module, optimisers: Sequence[Optimizer]) -> int:
    """Returns the steps that had been taken."""
    tensors = load_file(path)
    network.load_state_dict({name: tensors[f"network/{name}"] for name in network.state_dict()})
    for index, optimiser in enumerate(optimisers):
        state: dict[int, dict[str, Tensor]] = defaultdict(dict)
        for key, value in tensors.items():
            if key.startswith(f"{index}/"):
                _, parameter, name = key.split("/")
                state[int(parameter)][name] = value
        groups = (
            optimiser.param_groups
        )  # which share the rate with the trainer; loading copies them
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
        optimiser.param_groups = groups
    return int(tensors["step"])
