"""What perception publishes for one frame, to live topics and to bags alike."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from ocl_ros.perception.stage import Sight
from ocl_ros.values.geometry import inverse
from ocl_ros.views.overlay import draw_overlay
from ocl_ros.wire.building import Fields
from ocl_ros.wire.common import header_fields
from ocl_ros.wire.sensors import image_fields, tf_fields
from ocl_ros.wire.slots import slots_fields
from ocl_ros.wire.standard import detections_fields


def sight_messages(sight: Sight, wanted: Callable[[str], bool]) -> Iterator[tuple[str, Fields]]:
    """Topics and messages. What is for people and other programs is made only if it is wanted."""
    slots = sight.slots
    if slots.pose is not None and not slots.fixed:
        yield "/tf", tf_fields(slots.stamp, slots.camera, slots.frame, inverse(slots.pose))
    yield "slots", slots_fields(slots)
    if wanted("detections"):
        yield "detections", detections_fields(slots)
    header = header_fields(slots.stamp, slots.camera)
    if sight.reconstruction and wanted("reconstruction"):
        yield "reconstruction", image_fields(header, sight.reconstruction.picture())
    if sight.reconstruction and wanted("slot_reconstructions"):
        yield "slot_reconstructions", image_fields(header, sight.reconstruction.tiles())
    if wanted("slot_image") or wanted("overlay"):
        ids = sight.slot_image()
        if wanted("slot_image"):
            yield "slot_image", image_fields(header, ids)
        if wanted("overlay"):
            yield "overlay", image_fields(header, draw_overlay(sight.frame.bgr, slots, ids))
