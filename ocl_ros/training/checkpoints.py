"""A network and its optimisers, part of the way through their training."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.optim import Optimizer

from ocl_ros.values.errors import InputError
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
    try:
        tensors = load_file(path)
        network.load_state_dict({name: tensors[f"network/{name}"] for name in network.state_dict()})
    except (SafetensorError, KeyError, RuntimeError) as error:
        raise InputError(f"{path} is damaged, or is another network's: delete it") from error
    for index, optimiser in enumerate(optimisers):
        state: dict[int, dict[str, Tensor]] = defaultdict(dict)
        for key, value in tensors.items():
            if key.startswith(f"{index}/"):
                _, parameter, name = key.split("/")
                state[int(parameter)][name] = value
        # The groups share the rate with the trainer, and loading would put copies in their place.
        groups = optimiser.param_groups
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
        optimiser.param_groups = groups
    return int(tensors["step"])


def steps_in(path: Path) -> int:
    with safe_open(path, "numpy") as file:
        return int(file.get_tensor("step"))
