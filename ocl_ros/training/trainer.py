"""The one training loop: any network, any losses, with checkpoints that resume exactly."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from rich.progress import Progress
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from ocl_ros.values.folders import replacing

Losses = Callable[[np.random.Generator], dict[str, Tensor]]


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float = 2e-3
    decay: float = 0.1
    seed: int = 0
    checkpoint_every: int = 250

    def rate_at(self, step: int) -> float:
        """A short ramp up, a plateau, and a long ramp down to nothing."""
        return self.rate * min((step + 1) / min(100, self.steps), 1, (1 - step / self.steps) / 0.7)


def train(network: nn.Module, losses: Losses, schedule: Schedule, checkpoint: Path) -> None:
    """`losses` draws a batch with the generator that it is given. Resumes from `checkpoint`."""
    optimisers = _optimisers(network, schedule)
    first = _restore(checkpoint, network, optimisers) if checkpoint.exists() else 0
    device, recent = next(network.parameters()).device, defaultdict(list)
    network.train()
    with Progress() as progress:
        bar = progress.add_task("Training", total=schedule.steps, completed=first)
        for step in range(first, schedule.steps):
            rng = np.random.default_rng([schedule.seed, step])
            torch.manual_seed(rng.integers(1 << 62))
            with torch.autocast(device.type, torch.bfloat16):
                parts = losses(rng)
            network.zero_grad()
            torch.stack(list(parts.values())).sum().backward()
            nn.utils.clip_grad_norm_(network.parameters(), 5.0)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = schedule.rate_at(step)
                optimiser.step()
            for name, value in parts.items():
                recent[name].append(value.item())
            progress.advance(bar)
            if (step + 1) % schedule.checkpoint_every == 0 or step + 1 == schedule.steps:
                _save(checkpoint, step + 1, network, optimisers)
                means = "  ".join(
                    f"{name} {np.mean(values):.3f}" for name, values in recent.items()
                )
                progress.console.print(f"step {step + 1}  {means}", soft_wrap=True, highlight=False)
                recent.clear()
    network.eval()


def _optimisers(network: nn.Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices, since it needs far fewer steps; AdamW for the rest."""
    groups: dict[bool, list[Tensor]] = {True: [], False: []}
    for parameter in network.parameters():
        groups[parameter.dim() == 2 and min(parameter.shape) >= 64].append(parameter)
    adam = torch.optim.AdamW(groups[False], betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    if not groups[True]:
        return [adam]
    muon = torch.optim.Muon(
        groups[True], weight_decay=schedule.decay, adjust_lr_fn="match_rms_adamw"
    )
    return [muon, adam]


def _save(
    path: Path, step: int, network: nn.Module, optimisers: list[torch.optim.Optimizer]
) -> None:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for index, optimiser in enumerate(optimisers):
        for parameter, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{index}/{parameter}/{name}": value for name, value in state.items()}
    with replacing(path) as scratch:
        save_file(
            {k: v.contiguous() for k, v in tensors.items()} | {"step": torch.tensor(step)}, scratch
        )


def _restore(path: Path, network: nn.Module, optimisers: list[torch.optim.Optimizer]) -> int:
    tensors = load_file(path)
    network.load_state_dict({name: tensors[f"network/{name}"] for name in network.state_dict()})
    for index, optimiser in enumerate(optimisers):
        state: dict[int, dict[str, Tensor]] = defaultdict(dict)
        for key, value in tensors.items():
            if key.startswith(f"{index}/"):
                _, parameter, name = key.split("/")
                state[int(parameter)][name] = value
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return int(tensors["step"])
