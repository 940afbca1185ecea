"""ocl_ros/WorldModel."""

from __future__ import annotations

from typing import Any

from ocl_ros.camera.headers import frame_of, nanoseconds, stamp_of
from ocl_ros.values.world_model import Expectation, WorldModel
from ocl_ros.wire import common
from ocl_ros.wire.building import Fields


def world_model_fields(world: WorldModel) -> Fields:
    return {
        "header": common.header_fields(world.stamp, world.frame),
        "epoch": world.epoch,
        "expiry": common.time_fields(world.expiry),
        "labels": common.distribution_fields(world.labels),
        "objects": [
            {
                "id": e.id,
                "label": e.label,
                "score": float(e.score),
                "extent": common.box_fields(e.extent),
            }
            for e in world.objects
        ],
        "has_look_at": world.look_at is not None,
        "look_at": common.vector_fields(world.look_at or ()),
    }


def read_world_model(message: Any) -> WorldModel:
    boxes = [(expected, common.read_box(expected.extent)) for expected in message.objects]
    return WorldModel(
        stamp=stamp_of(message),
        expiry=nanoseconds(message.expiry),
        frame=frame_of(message),
        epoch=message.epoch,
        labels=common.read_distribution(message.labels),
        objects=tuple(Expectation(e.id, e.label, e.score, box) for e, box in boxes if box),
        look_at=common.read_vector(message.look_at) if message.has_look_at else None,
    )
