"""What a model that learns objects without labels is built from, and how its file says so."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from ocl_ros.values.configs import ARCHITECTURES
from ocl_ros.values.errors import InputError, ModelError
from ocl_ros.values.settings import Settings, setting
from ocl_ros.values.weights import VERSIONS, read_metadata

KIND = "slots"


@dataclass(frozen=True)
class SlotModelConfig(Settings):
    architecture: str = setting("slot_attention", "The paper.", choices=ARCHITECTURES)
    size: int = setting(32, "Pixels along a side of the square picture.", within=(16, 256))
    slots: int = setting(6, "Masks for each picture, the background's included.", within=(2, 32))
    width: int = setting(48, "Channels of the encoder, and Slot Attention's.", within=(8, 512))
    hidden: int = setting(96, "Units of the decoders' MLPs.", within=(8, 1024))
    latent: int = setting(32, "Numbers in a VAE's code, or in a slot's shape.", within=(4, 256))
    depth: int = setting(2, "Residual convolutions of the encoder.", within=(0, 8))
    stride: int = setting(2, "Pixels between Slot Attention's inputs.", within=(1, 2))
    iterations: int = setting(3, "Of Slot Attention.", within=(1, 10))
    unrolled: int = setting(3, "The last iterations, which the gradient passes.", within=(1, 10))
    merging: int = setting(3, "More iterations after training, to join twin slots.", within=(0, 10))
    starts: int = setting(1, "Groupings to try after training; the best is kept.", within=(1, 4))
    backgrounds: int = setting(1, "Of SPACE's slots, those for the background.", within=(1, 8))

    def __post_init__(self) -> None:
        for spec in fields(self):
            if type(value := getattr(self, spec.name)) is not type(spec.default):
                raise InputError(f"{spec.name} is {value!r}, but takes a {spec.type}")
        super().__post_init__()
        if self.backgrounds >= self.slots:
            raise InputError(f"{self.backgrounds} backgrounds leave none of {self.slots} slots")

    def metadata(self) -> dict[str, str]:
        return {"kind": KIND, "version": str(VERSIONS[KIND]), "config": json.dumps(asdict(self))}

    @classmethod
    def read(cls, path: Path) -> SlotModelConfig:
        metadata = read_metadata(path, KIND)
        try:
            return cls(**json.loads(metadata["config"]))
        except (KeyError, TypeError, ValueError, InputError) as error:
            raise ModelError(f"{path} is not a readable slot model: {error}") from error
