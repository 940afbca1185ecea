"""One training view of a labelled photo: cropped, mirrored and degraded, with its targets."""

from __future__ import annotations

import math

import cv2
import numpy as np

from ocl_ros.training.coco_files import Record, corners, decode_mask
from ocl_ros.values.boxes import box_areas
from ocl_ros.values.labels import OBJECTS, ROOMS, UNKNOWN, canonical
from ocl_ros.values.weights import MASK_ZOOM, PATCH, ModelCard

CARD = ModelCard((*OBJECTS, UNKNOWN), (*ROOMS, UNKNOWN))
# Kept out of training, to measure whether a thing with no name still gets a slot.
NEVER_TAUGHT = frozenset({
    "bear", "cake", "donut", "elephant", "fire_hydrant", "frisbee", "giraffe", "hot_dog", "kite",
    "parking_meter", "pizza", "sandwich", "skateboard", "snowboard", "stop_sign", "surfboard",
    "tennis_racket", "toaster", "umbrella", "zebra",
})  # fmt: skip
# Outlined in some sets, but not things that a robot would count.
_SCENERY = frozenset({
    "awning", "balcony", "beam", "building", "buildings", "bushes", "column", "door_frame",
    "drawer", "fence", "field", "gate", "grille", "handrail", "hedge", "hill", "house", "land",
    "mountain", "outlet", "palm_tree", "pane", "path", "pipe", "plant_pot", "pole", "railing",
    "river_water", "rock", "rocks", "rocky_mountain", "sand_beach", "sea_water", "shutter",
    "skyscraper", "snowy_mountain", "staircase", "step", "steps", "stone", "stones",
    "streetlight", "switch", "text", "tie", "tree", "tree_trunk", "trees", "water",
})  # fmt: skip
_PARTIAL = 0.2
_CROWDS = {"seats": "chair", "people": "person", "cars": UNKNOWN}


def choose_crop(width: int, height: int, aspect: float, rng: np.random.Generator) -> np.ndarray:
    """A box of about this aspect. It may reach past the photo; x0 > x1 mirrors it."""
    aspect *= math.exp(rng.uniform(-0.2, 0.2))
    tiny = max(width, height) < 200  # little detail to zoom into, and squashed already
    zoom = math.exp(rng.uniform(-0.15, 0) if tiny else rng.triangular(-0.75, -0.05, 0.25))
    size = zoom * math.sqrt(width * height) * np.array([aspect**0.5, aspect**-0.5])
    size = np.array([width, height]) * zoom if tiny else size
    x, y = (np.array([width, height]) - size) * rng.random(2)
    sides = (x, x + size[0]) if rng.random() < 0.5 else (x + size[0], x)
    return np.array([sides[0], y, sides[1], y + size[1]])


def warp(image: np.ndarray, crop: np.ndarray, size: tuple[int, int], fill: int) -> np.ndarray:
    """The crop at `size`, drawn larger and then averaged so that it does not alias."""
    over = max(1, round(abs(crop[2] - crop[0]) / size[0]))
    scale = np.array(size) * over / (crop[2:] - crop[:2])
    matrix = np.column_stack([np.diag(scale), (0.5 - crop[:2]) * scale - 0.5])
    large = cv2.warpAffine(image, matrix, (size[0] * over, size[1] * over), borderValue=(fill,) * 3)
    return cv2.resize(large, size, interpolation=cv2.INTER_AREA)


def degrade(bgr: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """What a robot's camera does to a picture: colour casts, shake, darkness and noise."""
    image = bgr.astype(np.float32)
    grey = image.mean(-1, keepdims=True)
    image = (grey + (image - grey) * rng.uniform(0.5, 1.3)) * rng.uniform(0.9, 1.1, 3).astype(
        np.float32
    )
    if rng.random() < 0.25:
        image = _smeared(image, rng.integers(-3, 4, 2))
    if rng.random() < 0.15:
        noise = rng.standard_normal(image.shape, np.float32) * rng.uniform(1, 5)
        image = image * rng.uniform(0.15, 0.6) + noise
    return np.clip(image * rng.uniform(0.8, 1.2), 0, 255).astype(np.uint8)


def spoil(bgr: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Far worse than `degrade`, three times in four: shaken, dark, or partly hidden."""
    image, width, kind = degrade(bgr, rng).astype(np.float32), bgr.shape[1], rng.integers(4)
    if kind == 0:
        image = _smeared(image, np.rint(rng.uniform(-0.03, 0.03, 2) * width).astype(int))
    elif kind == 1:
        dimmed = image * max(rng.uniform(0.06, 0.3), min(8 / (float(image.mean()) + 1e-3), 1))
        image = dimmed + rng.standard_normal(image.shape, np.float32) * rng.uniform(1, 4)
    elif kind == 2:
        for _ in range(rng.integers(4, 10)):
            ends = (rng.random((2, 2)) * bgr.shape[1::-1]).astype(int).tolist()
            thickness = math.ceil(rng.uniform(0.015, 0.06) * width)
            cv2.line(image, *ends, (rng.uniform(0, 2) * float(image.mean()),) * 3, thickness)
    return np.clip(image, 0, 255).astype(np.uint8)


def brighten(bgr: np.ndarray) -> np.ndarray:
    """A dark picture at up to eight times the gain; any other as it is."""
    gain = np.clip(220 / max(float(np.percentile(bgr[::4, ::4], 99)), 1), 1, 8)
    return cv2.convertScaleAbs(bgr, alpha=gain)


def _smeared(image: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Along a line from `-end` to `end`."""
    half = max(int(np.abs(end).max()), 4)
    streak = np.zeros((2 * half + 1,) * 2, np.float32)
    cv2.line(streak, (half - end).tolist(), (half + end).tolist(), 1)
    return cv2.filter2D(image, -1, streak / streak.sum())


def targets(
    image: Record, crop: np.ndarray, rows: int, columns: int, card: ModelCard = CARD
) -> dict[str, np.ndarray]:
    """What the view shows. Boxes are in patches; a crowd is neither taught nor punished."""
    known = card.labels[:-1]
    scenery, untaught = _SCENERY.difference(known), NEVER_TAUGHT.union(_CROWDS).difference(known)
    things = [a for a in image["annotations"] if a["isthing"] and a["label"] not in scenery]
    ends = (corners(things).reshape(-1, 2, 2) - crop[:2]) / (crop[2:] - crop[:2]) * (columns, rows)
    whole = np.hstack([ends.min(1), ends.max(1)])
    boxes = np.clip(whole, 0, (columns, rows, columns, rows))
    size = (columns * MASK_ZOOM, rows * MASK_ZOOM)
    masks = np.zeros((len(things), size[1], size[0]), np.uint8)
    for index, thing in enumerate(things):
        if thing.get("segmentation") and box_areas(boxes[index]) > 0:
            mask = decode_mask(thing, image["height"], image["width"])
            masks[index] = warp(mask * np.uint8(255), crop, size, 0)
    _uncover(masks)
    names = [a["label"] if a["label"] in known else _CROWDS.get(a["label"]) for a in things]
    crowd = np.array([a["iscrowd"] or a["label"] in untaught for a in things], bool)
    crowd |= box_areas(boxes) < np.maximum(0.2 * box_areas(whole), (7 / PATCH) ** 2)
    labels = np.array([card.labels.index(n if n in known else UNKNOWN) for n in names], np.int64)
    weights = dict.fromkeys(image.get("partial", ()), _PARTIAL) | dict.fromkeys(
        image["complete"], 1
    )
    complete = [*(weights.get(label, 0) for label in known), 1]
    room, seen = canonical(image.get("room") or image.get("scene") or ""), box_areas(boxes) > 0
    return {
        "boxes": boxes[seen].astype(np.float32),
        "labels": labels[seen],
        "crowd": crowd[seen],
        "masks": masks[seen],
        "complete": np.array(complete, np.float32),
        "room": np.array([CARD.rooms.index(room if room in ROOMS else UNKNOWN) if room else -1]),
    }


def _uncover(masks: np.ndarray) -> None:
    """Where outlines overlap, the smaller thing is in front."""
    free = np.full(masks.shape[1:], 255, np.uint8)
    for index in np.argsort(masks.sum((1, 2))):
        masks[index] = np.minimum(masks[index], free)
        free -= masks[index]
