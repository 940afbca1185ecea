"""A head teaches its successor the labels that it has met only in tiny photos.

Doors, windows and cabinets are outlined only in 128-pixel pictures. A head finds them best in photos
made just as coarse, and what it finds there is then taught on the sharp originals.
"""

from __future__ import annotations

from functools import partial
from pathlib import Path

import cv2
from rich.progress import track

from ocl_ros.camera.photos import read_photo
from ocl_ros.perception.masks import shrink
from ocl_ros.pipeline import Pipeline
from ocl_ros.training.coco_files import read_coco, write_coco
from ocl_ros.training.detections import Detections, additions
from ocl_ros.values.configs import NONE, PerceptionConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.frame import Frame
from ocl_ros.values.labels import OBJECTS, UNKNOWN

_SIDE = 128
_DOUBTFUL, _SURE = 0.1, 0.33


def relabel_photos(source: Path, out: Path, *, model: str) -> None:
    images = read_coco(source)
    pipeline = Pipeline(
        PerceptionConfig(preset="fast", model=model, min_score=_DOUBTFUL, teaching=NONE)
    )
    sights = pipeline.run(partial(_coarse_frame, image["path"]) for image in images)
    for image, sight in zip(track(images, f"Relabelling {source.name}"), sights, strict=True):
        if isinstance(sight, InputError):
            raise sight
        trusted = {*image["complete"], UNKNOWN}
        found = Detections.of(sight.slots)
        image["annotations"] += additions(found, image["annotations"], trusted, (_DOUBTFUL, _SURE))
        image["partial"] = sorted(set(OBJECTS) - trusted)
        pipeline.reset()
    write_coco(out, images)


def _coarse_frame(path: Path) -> Frame:
    bgr = read_photo(path)
    return Frame(cv2.resize(shrink(bgr, (_SIDE, _SIDE)), (bgr.shape[1], bgr.shape[0])))
