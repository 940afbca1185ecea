"""Labelled photos as COCO-format JSON, in our vocabulary.

Each image may list its `complete` labels: those for which no annotation means no object. Training
punishes a guess only for these, and mildly for its `partial` labels, whose annotations miss many objects.
"""

from __future__ import annotations

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as rle

from ocl_ros.values.errors import InputError
from ocl_ros.values.folders import replacing
from ocl_ros.values.labels import canonical

Record = dict[str, Any]


def corners(annotations: list[Record]) -> np.ndarray:
    boxes = np.array([a["bbox"] for a in annotations], np.float32).reshape(-1, 4)
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])


def read_coco(path: Path) -> list[Record]:
    """The images of a COCO-format file, each with its `path`, `annotations` and `complete` labels."""
    try:
        coco = json.loads(path.read_bytes())
        categories = {c["id"]: c for c in coco.get("categories", [])}
        vocabulary = sorted(
            {canonical(c["name"]) for c in categories.values() if c.get("isthing", 1)}
        )
        annotations = defaultdict(list)
        for annotation in coco.get("annotations", []):
            category = categories[annotation["category_id"]]
            named = {"label": canonical(category["name"]), "isthing": category.get("isthing", 1)}
            annotations[annotation["image_id"]].append(named | {"iscrowd": 0} | annotation)
        return [
            {
                "complete": vocabulary if image.get("labelled", True) else [],
                **image,
                "path": (path.with_suffix("") / image["file_name"]).resolve(),
                "annotations": annotations[image["id"]],
            }
            for image in coco["images"]
        ]
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a COCO-format file: {error!r}") from error


def write_coco(path: Path, images: list[Record]) -> None:
    names = sorted({a["label"] for image in images for a in image["annotations"]})
    coco: Record = {
        "categories": [{"id": index, "name": name} for index, name in enumerate(names)],
        "images": [],
        "annotations": [],
    }
    for index, image in enumerate(images):
        kept = {key: value for key, value in image.items() if key not in ("path", "annotations")}
        coco["images"].append(kept | {"id": index, "file_name": str(image["path"])})
        for annotation in image["annotations"]:
            ids = {"id": len(coco["annotations"]), "category_id": names.index(annotation["label"])}
            coco["annotations"].append(annotation | ids | {"image_id": index})
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(coco))


def encode_mask(mask: np.ndarray) -> Record:
    encoded = rle.encode(np.asfortranarray(mask, np.uint8))
    return {"size": encoded["size"], "counts": encoded["counts"].decode()}


def decode_mask(annotation: Record, height: int, width: int) -> np.ndarray:
    outline = annotation["segmentation"]
    if isinstance(outline, list):
        outline = rle.merge(rle.frPyObjects(outline, height, width))
    elif isinstance(outline["counts"], list):
        outline = rle.frPyObjects(outline, height, width)
    return np.ascontiguousarray(rle.decode(outline))
