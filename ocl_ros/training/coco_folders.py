"""A user's COCO-format export, in whichever layout their labelling tool wrote it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ocl_ros.concepts.taught import label_for
from ocl_ros.training.coco_files import Record, read_coco
from ocl_ros.values.errors import InputError
from ocl_ros.values.labels import REGIONS, UNKNOWN

MOST_CLASSES = 200


def find_annotations(source: Path) -> Path:
    """The file itself, or the one in a folder. Of several, that for training."""
    if not source.is_dir():
        return source
    found = sorted(
        p for folder in ("", "annotations", "train") for p in (source / folder).glob("*.json")
    )
    for word in ("train", "instances"):
        found = [path for path in found if word in str(path.relative_to(source))] or found
    if len(found) != 1:
        names = ", ".join(path.name for path in found)
        raise InputError(
            f"{source} holds several JSON files ({names}): name one"
            if found
            else f"{source} holds no COCO-format JSON file"
        )
    return found[0]


def read_labelled(path: Path) -> list[Record]:
    """As `read_coco`, with the photos found, and the annotations of things checked."""
    images, split = read_coco(path), path.stem.removeprefix("instances_")
    folders = [path.with_suffix("")] + [
        parent / name
        for parent in (path.parent, path.resolve().parent.parent)
        for name in ("", split, "images", f"images/{split}", "data")
    ]
    for image in images:
        places = [folder / image["file_name"] for folder in folders]
        image["path"] = next((p.resolve() for p in places if p.is_file()), image["path"])
        things = [a for a in image["annotations"] if a["isthing"] and a["label"] not in REGIONS]
        image["annotations"] = [_checked(thing, path) for thing in things]
    if not any(image["path"].is_file() for image in images):
        raise InputError(f"none of the photos that {path} lists is beside it")
    return images


def labels_of(images: Sequence[Record]) -> list[str]:
    names = {a["label"] for image in images for a in image["annotations"] if not a["iscrowd"]}
    if not 0 < len(names) <= MOST_CLASSES:
        raise InputError(f"{len(names)} classes have boxes, but 1 to {MOST_CLASSES} must")
    return sorted(names - {UNKNOWN})


def _checked(annotation: Record, path: Path) -> Record:
    box, label = annotation.get("bbox"), annotation["label"]
    try:
        sound = isinstance(box, list) and len(box) == 4 and all(map(math.isfinite, box))
        label = label if label == UNKNOWN else label_for(label)
    except TypeError:
        sound = False
    except InputError as error:
        raise InputError(f"{path} has a class called {label[:80]!r}: {error}") from error
    if not sound:
        raise InputError(f"annotation {annotation.get('id')} of {path} has no bbox of four numbers")
    return {"label": label, "bbox": box, "isthing": 1, "iscrowd": bool(annotation["iscrowd"])}


def sized(image: Record, bgr: np.ndarray) -> Record:
    """With its photo's size, which must be the one that it was labelled at."""
    height, width = bgr.shape[:2]
    if (image.get("height") or height, image.get("width") or width) != (height, width):
        raise InputError(
            f"{image['path']} is {width}x{height}, but was labelled at "
            f"{image.get('width')}x{image.get('height')}"
        )
    return image | {"height": height, "width": width}
