"""Completes a set of photos with model-labelled boxes and masks, in our vocabulary.

The result is COCO-format JSON in which each image lists its `complete` labels: those for which
no annotation means no object. Training punishes a guess only for these, and mildly for its
`partial` labels, whose annotations miss many objects.
"""

from __future__ import annotations

import json
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pycocotools import mask as rle
from rich.progress import track

from ocl_ros.camera.photos import find_photos, read_photo
from ocl_ros.values.boxes import box_ious
from ocl_ros.values.errors import InputError
from ocl_ros.values.folders import replacing
from ocl_ros.values.labels import canonical

if TYPE_CHECKING:  # the teachers take seconds to import
    from ocl_ros.training.teachers import Detections

_DETR_BOUNDS = (0.35, 0.8)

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
            annotations[annotation["image_id"]].append(named | annotation)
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


def additions(
    found: Detections,
    given: list[Record],
    trusted: set[str],
    bounds: tuple[float, float] = _DETR_BOUNDS,
) -> list[Record]:
    """The detections that say something new. Those scored within `bounds` are doubtful, and become
    crowds, which training neither teaches nor punishes.
    """
    taken, added = corners([a for a in given if a["isthing"]]), []
    for index in np.argsort(-found.scores):
        label, score, box = found.labels[index], float(found.scores[index]), found.boxes[index]
        if score < bounds[0] or label in trusted or (box_ious(box[None], taken) > 0.55).any():
            continue
        taken = np.vstack([taken, box])
        bbox = np.round([*box[:2], *(box[2:] - box[:2])], 1).tolist()
        added.append(
            {
                "label": label,
                "bbox": bbox,
                "score": score,
                "iscrowd": int(score < bounds[1]),
                "isthing": 1,
            }
        )
    return added


def label_photos(source: Path, out: Path, *, masks: bool, partial: bool) -> None:
    """`source` is a COCO-format file or a folder; `partial` says that its labels miss objects."""
    import torch

    from ocl_ros.training.teachers import Detr, Sam

    images: list[Record]
    if source.is_dir():
        images = [
            {"path": p.resolve(), "annotations": [], "complete": []} for p in find_photos([source])
        ]
    else:
        images = read_coco(source)
    detr, sam = Detr(dtype=torch.bfloat16), Sam() if masks else None
    for image in track(images, f"Labelling {source.name}"):
        bgr = read_photo(image["path"])
        image["height"], image["width"] = bgr.shape[:2]
        trusted = set() if partial else set(image["complete"])
        found = detr(bgr, short_side=min(512, round(2.5 * min(bgr.shape[:2]))))
        image["annotations"] += additions(found, image["annotations"], trusted)
        image["complete"] = sorted({*image["complete"], *detr.known})
        bare = [a for a in image["annotations"] if "segmentation" not in a and not a["iscrowd"]]
        if sam and bare:
            for annotation, mask in zip(bare, sam(bgr, corners(bare)), strict=True):
                annotation["segmentation"] = encode_mask(mask)
    write_coco(out, images)
