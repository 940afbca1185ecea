"""Completes a set of photos with model-labelled boxes and masks."""

from __future__ import annotations

from pathlib import Path

import torch
from rich.progress import track

from ocl_ros.camera.photos import find_photos, read_photo
from ocl_ros.training.coco_files import Record, corners, encode_mask, read_coco, write_coco
from ocl_ros.training.detections import additions
from ocl_ros.training.teachers import Detr, Sam

_DOUBTFUL, _SURE = 0.35, 0.8  # of DETR's scores


def label_photos(source: Path, out: Path, *, masks: bool, partial: bool) -> None:
    """`source` is a COCO-format file or a folder; `partial` says that its labels miss objects."""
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
        image["annotations"] += additions(found, image["annotations"], trusted, (_DOUBTFUL, _SURE))
        image["complete"] = sorted({*image["complete"], *detr.known})
        bare = [a for a in image["annotations"] if "segmentation" not in a and not a["iscrowd"]]
        if sam and bare:
            for annotation, mask in zip(bare, sam(bgr, corners(bare)), strict=True):
                annotation["segmentation"] = encode_mask(mask)
    write_coco(out, images)
