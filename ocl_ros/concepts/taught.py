"""Objects that users have taught. Each example is kept as its masked crop, which any model can learn."""

from __future__ import annotations

import hashlib
import re
import shutil
import unicodedata
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from ocl_ros.values.errors import InputError
from ocl_ros.values.folders import home_folder, replacing
from ocl_ros.values.labels import REGIONS, UNKNOWN, snake_case

MOST_EXAMPLES, MOST_EACH = 1000, 20
LONGEST_SIDE = 448  # pixels, of a crop
_LONGEST_NAME = 60
_FORMAT, _VERSION = "ocl_ros example", "1"  # a PNG text chunk
_SURROUNDINGS = 64  # their opacity: at 0, picture editors drop the colours


@dataclass(frozen=True)
class Example:
    label: str
    bgr: np.ndarray  # (h, w, 3) uint8: the thing and its surroundings
    mask: np.ndarray  # (h, w) bool

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.bgr.tobytes() + self.mask.tobytes()).hexdigest()[:16]


def label_for(name: str) -> str:
    """A user's name as a label, which is also safe as the name of a folder."""
    label = snake_case(re.sub("['\u2019]", "", unicodedata.normalize("NFC", name[:1000])))
    kinds = [unicodedata.category(letter)[0] for letter in label.replace("_", "")]
    if not kinds or len(label) > _LONGEST_NAME or not set(kinds) <= set("LMN"):
        raise InputError(f"a name is 1 to {_LONGEST_NAME} letters, digits, spaces, - and _")
    if (label := label.strip("_")) in (UNKNOWN, *REGIONS):
        raise InputError(f"{label!r} cannot be the name of an object")
    return label


def taught_names() -> list[str]:
    """The labels, sorted. It opens no picture."""
    return list(TaughtObjects().files())


class TaughtObjects:
    """`OCL_HOME/objects/<label>/<digest>.png`, which several processes may share."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or home_folder() / "objects"

    def files(self) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for path in sorted(self.folder.glob("[!.]*/[!.]*.png")):
            found.setdefault(path.parent.name, []).append(path)
        return found

    def listing(self) -> str:
        return "\n".join(f"{label}: {_counted(own)}" for label, own in self.files().items())

    def revision(self) -> int:
        """Changes when a thing is taught or forgotten, by any process."""
        try:
            return self.folder.stat().st_mtime_ns
        except OSError:
            return 0

    def check_room(self, label: str) -> None:
        files = self.files()
        if len(files.get(label, ())) >= MOST_EACH:
            raise InputError(f"{label} has {MOST_EACH} examples, the most it may")
        if sum(map(len, files.values())) >= MOST_EXAMPLES:
            raise InputError(f"{self.folder} holds {MOST_EXAMPLES} examples, the most it may")

    def add(self, example: Example) -> str:
        """Returns a line for the user. The same example again changes nothing."""
        label = label_for(example.label)
        path = self.folder / label / f"{example.digest}.png"
        if not path.exists():
            self.check_room(label)
            opacity = np.where(example.mask, 255, _SURROUNDINGS).astype(np.uint8)
            text = PngInfo()
            text.add_text(_FORMAT, _VERSION)
            with replacing(path) as scratch:
                picture = Image.fromarray(np.dstack([example.bgr[..., ::-1], opacity]))
                picture.save(scratch, pnginfo=text)
            self.folder.touch()
        return f"{label} has {_counted(self.files().get(label, []))}: {path}"

    def forget(self, name: str) -> str:
        """Returns a line for the user."""
        files = self.files()
        label = name if name in files else label_for(name)
        if label not in files:
            raise InputError(f"nothing has been taught as {label}")
        folder = self.folder / label
        if folder.is_symlink():
            folder.unlink()
        else:
            shutil.rmtree(folder, ignore_errors=True)  # another node may be at it too
        if any(path.exists() for path in files[label]):
            raise InputError(f"{folder} cannot be deleted")
        return f"{label} is forgotten, with its {_counted(files[label])}"


def _counted(examples: list[Path]) -> str:
    return f"{len(examples)} example{'s' * (len(examples) != 1)}"


def read_example(path: Path) -> Example:
    label = path.parent.name
    try:
        if label_for(label) != label:
            raise InputError(f"its folder must be called {label_for(label)}")
        with Image.open(path, formats=["PNG"]) as file:
            if (version := file.info.get(_FORMAT, _VERSION)) != _VERSION:
                raise InputError(f"it has format version {version}; upgrade ocl_ros")
            if max(file.size) > LONGEST_SIDE:
                raise InputError(f"it is over {LONGEST_SIDE} pixels long")
            pixels = np.asarray(file.convert("RGBA"))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except Exception as error:  # Pillow fails in many ways
        raise InputError(f"{path} is not a readable example") from error
    if not (mask := pixels[..., 3] > 127).any():
        raise InputError(f"{path}: its mask is empty")
    return Example(label, np.ascontiguousarray(pixels[..., 2::-1]), mask)
