"""ocl_ros/SlotArray."""

from __future__ import annotations

from dataclasses import astuple
from typing import Any

import numpy as np

from ocl_ros.camera.headers import frame_of, stamp_of
from ocl_ros.values.geometry import Intrinsics
from ocl_ros.values.labels import UNKNOWN, Distribution
from ocl_ros.values.slots import Slot, Slots
from ocl_ros.wire import common
from ocl_ros.wire.building import Fields


def slots_fields(slots: Slots) -> Fields:
    camera = slots.intrinsics
    return {
        "header": common.header_fields(slots.stamp, slots.camera),
        "width": slots.size[0],
        "height": slots.size[1],
        "model_id": slots.model,
        "slots": [_slot_fields(slot) for slot in slots.slots],
        "look": common.distribution_fields(slots.look),
        "descriptor": slots.descriptor.astype(np.float32),
        "closer_look": list(slots.closer_look or (0,) * 4),
        "repeated": slots.repeated,
        "intrinsics": np.array([*astuple(camera)[2:6], *camera.distortion] if camera else []),
        "fisheye": bool(camera and camera.fisheye),
        "frame": slots.frame,
        "fixed": slots.fixed,
        "camera_pose": common.pose_fields(slots.pose),
        "has_correction": slots.correction is not None,
        "correction": common.pose_fields(slots.correction),
        "floor": common.box_fields(slots.floor),
        "walls": [common.box_fields(wall) for wall in slots.walls],
        "coarse_width": slots.owners.shape[1],
        "coarse_owners": slots.owners,
        "coarse_depth": np.asarray([] if slots.depth is None else slots.depth, np.float32),
    }


def _slot_fields(slot: Slot) -> Fields:
    return {
        "id": slot.id,
        "track": slot.track,
        "origin": slot.origin,
        "box": list(slot.box),
        "raw": common.distribution_fields(slot.named(slot.raw)),
        "primed": common.distribution_fields(slot.named(slot.primed)),
        "latent": slot.latent,
        "extent": common.box_fields(slot.extent),
        "points": slot.points,
        "error": slot.error,
        "measured": slot.measured,
        "piece_of": slot.piece_of,
        "taught": slot.taught,
        "taught_score": slot.taught_score,
    }


def read_slots(message: Any) -> Slots:
    size, numbers, camera = (message.width, message.height), message.intrinsics.tolist(), None
    if numbers:
        fx, fy, cx, cy, *distortion = numbers
        camera = Intrinsics(*size, fx, fy, cx, cy, tuple(distortion), message.fisheye)
    owners = np.asarray(message.coarse_owners).reshape(-1, message.coarse_width)
    return Slots(
        stamp=stamp_of(message),
        camera=frame_of(message),
        size=size,
        model=message.model_id,
        slots=tuple(_read_slot(slot) for slot in message.slots),
        look=common.read_distribution(message.look),
        owners=owners,
        depth=np.asarray(message.coarse_depth).reshape(owners.shape)
        if len(message.coarse_depth)
        else None,
        intrinsics=camera,
        frame=message.frame,
        fixed=message.fixed,
        pose=common.read_pose(message.camera_pose) if message.frame else None,
        correction=common.read_pose(message.correction) if message.has_correction else None,
        floor=common.read_box(message.floor),
        walls=tuple(filter(None, map(common.read_box, message.walls))),
        repeated=message.repeated,
        descriptor=np.asarray(message.descriptor),
        closer_look=tuple(message.closer_look.tolist()) if message.closer_look.any() else None,
    )


def _read_slot(message: Any) -> Slot:
    return Slot(
        id=message.id,
        track=message.track,
        origin=message.origin,
        box=tuple(message.box.tolist()),
        raw=_built_in(message.raw, message),
        primed=_built_in(message.primed, message),
        latent=np.asarray(message.latent),
        points=np.asarray(message.points).reshape(-1, 3),
        error=message.error,
        measured=message.measured,
        piece_of=message.piece_of,
        taught=message.taught,
        taught_score=message.taught_score,
    )


def _built_in(distribution: Any, slot: Any) -> Distribution:
    """Undoes `Slot.named`."""
    scores = dict(common.read_distribution(distribution))
    if not slot.taught:
        return scores
    scores[slot.taught] = scores.get(slot.taught, 0) - slot.taught_score
    left = max(1 - slot.taught_score, 1e-3)
    return {label: score / left for label, score in scores.items() if score > 1e-6} or {
        UNKNOWN: 1.0
    }
