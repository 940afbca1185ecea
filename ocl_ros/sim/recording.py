"""A tour as a bag like a real RGB-D camera's, with the exact truth beside it."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable
from pathlib import Path

import cv2

from ocl_ros.camera.topics import COMPRESSED, INFO, TF_TYPES
from ocl_ros.sim.rooms import Room
from ocl_ros.sim.tours import CAMERA, Shot
from ocl_ros.values.errors import InputError
from ocl_ros.values.frame import SECOND
from ocl_ros.values.geometry import OPTICAL, inverse
from ocl_ros.values.scene import CONTAINS, Node, Relation, SceneGraph
from ocl_ros.values.scene_file import write_scene
from ocl_ros.wire import sensors
from ocl_ros.wire.bag_writer import BagWriter
from ocl_ros.wire.common import header_fields

START = 1_000 * SECOND
INFO_TOPIC = "/camera/color/camera_info"
WORLD, BODY, LENS = "map", "camera_link", "camera_color_optical_frame"


def truth_of(room: Room) -> SceneGraph:
    objects = [
        Node(number, "object", item.label, extent=item.box, heading=item.heading)
        for number, item in enumerate(room.items, 1)
    ]
    parts = room.parts or ((0.0, room),)
    rooms = [
        Node(len(objects) + number, "room", part.kind) for number, (_, part) in enumerate(parts, 1)
    ]
    edges = tuple(
        Relation(CONTAINS, (whole.id, node.id))
        for whole, (x, part) in zip(rooms, parts, strict=True)
        for node, item in zip(objects, room.items, strict=True)
        if abs(item.box.centre[0] - x) < part.half[0] + 0.1
    )
    return SceneGraph((*rooms, *objects), edges, frame=WORLD, fixed=True)


def record(room: Room, shots: Iterable[Shot], path: Path) -> None:
    """The bag's folder also gets `truth.json`, and `masks/` with the object id of each pixel."""
    if path.exists():
        raise InputError(f"{path} exists already, and a bag is never overwritten")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:  # so no half a bag is left
        _record(room, shots, Path(folder, path.name))
        Path(folder, path.name).rename(path)


def _record(room: Room, shots: Iterable[Shot], path: Path) -> None:
    with BagWriter(path) as bag:
        (path / "masks").mkdir()
        bag.write("/tf_static", TF_TYPES[0], START, sensors.tf_fields(START, BODY, LENS, OPTICAL))
        for index, shot in enumerate(shots):
            stamp = START + round(shot.time * SECOND)
            header, body = header_fields(stamp, LENS), shot.pose @ inverse(OPTICAL)
            camera = CAMERA.resized(shot.bgr.shape[1], shot.bgr.shape[0])
            for topic, kind, fields in (
                ("/tf", TF_TYPES[0], sensors.tf_fields(stamp, WORLD, BODY, body)),
                (INFO_TOPIC, INFO, sensors.camera_info_fields(header, camera)),
                (
                    "/camera/color/image_raw/compressed",
                    COMPRESSED,
                    sensors.jpeg_fields(header, shot.bgr),
                ),
                (
                    "/camera/depth/image_raw/compressedDepth",
                    COMPRESSED,
                    sensors.compressed_depth_fields(header, shot.depth),
                ),
            ):
                bag.write(topic, kind, stamp, fields)
            (path / f"masks/{index:05d}.png").write_bytes(
                cv2.imencode(".png", shot.truth.items)[1].tobytes()
            )
    write_scene(truth_of(room), path / "truth.json")
