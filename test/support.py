"""Builders that several test files share."""

import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
from rosbags.typesys import Stores, get_typestore

from ocl_ros.camera.topics import COMPRESSED, IMAGE, INFO, TF_TYPES
from ocl_ros.perception.model_files import ModelFiles
from ocl_ros.pipeline import Pipeline
from ocl_ros.sim import notional
from ocl_ros.sim.render import Renderer
from ocl_ros.sim.rooms import furnish
from ocl_ros.sim.tours import CAMERA, look, path
from ocl_ros.values.configs import PerceptionConfig
from ocl_ros.values.frame import SECOND, Frame
from ocl_ros.values.geometry import Box
from ocl_ros.values.scene import Node, SceneGraph
from ocl_ros.values.weights import MASK_ZOOM, Prediction
from ocl_ros.wire import sensors
from ocl_ros.wire.building import bag_message
from ocl_ros.wire.common import header_fields

TYPES = get_typestore(Stores.ROS2_JAZZY)
SMALL = CAMERA.resized(160, 120)
OCL = [sys.executable, "-m", "ocl_ros.cli.main"]


def ocl(*arguments, **options):
    return subprocess.run(
        [*OCL, *map(str, arguments)], capture_output=True, text=True, check=False, **options
    )


@contextmanager
def running(*arguments):
    with subprocess.Popen(
        [*OCL, *map(str, arguments)], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            log = process.communicate(timeout=30)[1]
            print(log)
    assert process.returncode == 0
    assert "Traceback" not in log


def image(encoding="bgr8", width=1, height=1, data=(0, 0, 0), *, stamp=0, frame="lens", **more):
    data = np.frombuffer(bytes(data), np.uint8)
    fields = {"encoding": encoding, "width": width, "height": height, "step": len(data) // height}
    header = header_fields(stamp, frame)
    return bag_message(TYPES, IMAGE, {"header": header, "data": data} | fields | more)


def compressed(form, data, *, frame="lens"):
    fields = {
        "header": header_fields(0, frame),
        "format": form,
        "data": np.frombuffer(bytes(data), np.uint8),
    }
    return bag_message(TYPES, COMPRESSED, fields)


def info(camera=CAMERA, *, frame="lens", **more):
    return bag_message(
        TYPES, INFO, sensors.camera_info_fields(header_fields(0, frame), camera) | more
    )


def tf(stamp, parent, child, pose):
    return bag_message(TYPES, TF_TYPES[0], sensors.tf_fields(stamp, parent, child, pose))


def thing(number, label, centre, size=(0.5, 0.5, 0.9), heading=None):
    return Node(number, "object", label, extent=Box(centre, size), heading=heading)


class Oracle:
    """The pipeline with the renderer's truth in place of the network, to test all that follows it."""

    device, batch = "cpu", 1

    def __init__(self, **settings):
        self.labels, self.rooms = ModelFiles.of().card.labels, ModelFiles.of().card.rooms
        self.pipeline = Pipeline(PerceptionConfig(closer_looks=0, **settings), runtime=self)
        self.rng, self.frames, self._renderers = np.random.default_rng(0), 0, {}

    def see(self, room, pose, /, *, score=0.9, rename=None, black=(), reported=None, **changes):
        if id(room) not in self._renderers:
            self._renderers[id(room)] = room, Renderer(room, SMALL)
        view = self._renderers[id(room)][1](pose)
        self._truth = room, view, score, rename or {}
        bgr = cv2.add(view.bgr, self.rng.integers(0, 3, view.bgr.shape, np.uint8))
        depth = np.where(np.isin(view.items, black), 0, view.depth)
        pose = pose if reported is None else reported
        frame = Frame(bgr, self.frames * SECOND // 8, "lens", SMALL, depth, "map", pose)
        self.frames += 1
        return self.pipeline.step(replace(frame, **changes))

    def objects(self, label=None):
        return [n for n in self.pipeline.scene().of_kind("object") if label in (None, n.label)]

    def encode(self, pictures, grid):
        return [grid]

    def predict(self, grid, hints):
        room, view, score, rename = self._truth
        size = (grid[1] * MASK_ZOOM, grid[0] * MASK_ZOOM)
        items = cv2.resize(view.items, size, interpolation=cv2.INTER_NEAREST_EXACT)
        scores, boxes = np.full((48, len(self.labels)), 1e-4, np.float32), np.zeros((48, 4))
        owners, latents = np.zeros(items.shape, np.uint8), np.eye(48, 64, dtype=np.float32)
        shown = [n for n in np.unique(items[items > 0]) if (items == n).sum() > 5]
        for index, number in enumerate(shown):
            x, y, width, height = cv2.boundingRect((items == number).view(np.uint8))
            label = room.items[number - 1].label
            scores[index, self.labels.index(rename.get(label, label))] = score
            boxes[index] = np.array([x, y, x + width, y + height]) / MASK_ZOOM
            owners[items == number], latents[index] = index + 1, np.eye(64)[number % 64]
        look = np.full(len(self.rooms), 1 / len(self.rooms))
        margins = np.full(items.shape, 3, np.float32)
        return Prediction(scores, boxes, owners, margins, latents, look, np.ones(1))


def listed(*labels, **more):
    """A scene of things with no places."""
    return SceneGraph(tuple(Node(n, "object", label) for n, label in enumerate(labels, 1)), **more)


def mapped(nodes, **more):
    """A lasting map, seen from 3 m before the origin."""
    observer = look(np.array([-3.0, 0, 1.4]), np.array([0, 0, 0.5]))
    return SceneGraph(tuple(nodes), frame="map", fixed=True, observer=observer, **more)


def placed(layout):
    return notional.report(layout, notional.Noise(0, 0, 0), np.random.default_rng(0))


def found(stamp, *things):
    """A Detection2DArray's fields, from labels, scores and the sides of squares round (10, 10)."""
    detections = [
        {
            "bbox": {
                "center": {"position": {"x": 10.0, "y": 10.0}},
                "size_x": side * 1.0,
                "size_y": 10.0,
            },
            "results": [{"hypothesis": {"class_id": label, "score": score}}],
        }
        for label, score, side in things
    ]
    return {"header": header_fields(stamp, "lens"), "detections": detections}


@cache
def filmed(kind, seed, frames=40):
    """The slots of a tour, from exact masks."""
    room, oracle = furnish(kind, seed), Oracle(priming=False)
    oracle.pipeline.take = lambda _: None  # with no priming, the slots do not depend on the map
    return [oracle.see(room, pose).slots for pose in path(room, frames, np.random.default_rng(0))]


def played(mapper, film, seconds=0):
    """The scene after these slots, with their stamps so much later."""
    for slots in film:
        mapper.update(replace(slots, stamp=slots.stamp + seconds * SECOND))
        if mapper.due:
            mapper.snapshot()
    return mapper.snapshot()
