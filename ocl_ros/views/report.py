"""One self-contained page about a run."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import cv2
import numpy as np

from ocl_ros.perception.stage import Sight
from ocl_ros.values.frame import DataClock
from ocl_ros.values.labels import Distribution
from ocl_ros.values.scene import SceneClass, SceneGraph
from ocl_ros.views.colours import Rgb, id_colour, label_colour
from ocl_ros.views.markers import RELATION_COLOURS, room_anchors
from ocl_ros.views.overlay import draw_overlay
from ocl_ros.views.pages import inlined, write_page

T = TypeVar("T")


class Sample(Generic[T]):
    """Evenly spaced items of a stream of any length: at most `most`, and at least half as many."""

    def __init__(self, most: int) -> None:
        self.items: list[T] = []
        self._most, self._stride, self._seen = most, 1, 0

    def add(self, item: T) -> None:
        if self._seen % self._stride == 0:
            self.items.append(item)
        self._seen += 1
        if len(self.items) > self._most:
            self.items, self._stride = self.items[::2], 2 * self._stride


@dataclass(frozen=True)
class _Moment:
    time: float
    rooms: Distribution
    eye: list[float] | None


class Report:
    def __init__(self) -> None:
        self._clock = DataClock()
        self._sights: Sample[tuple[float, Sight]] = Sample(11)
        self._moments: Sample[_Moment] = Sample(600)

    def add(self, sight: Sight, scene_class: SceneClass) -> None:
        time, slots = self._clock.advance(sight.slots.stamp), sight.slots
        eye = slots.pose[:2, 3].tolist() if slots.fixed and slots.pose is not None else None
        self._sights.add((time, sight))
        self._moments.add(_Moment(time, scene_class.rooms, eye))

    def write(
        self, path: Path, scene: SceneGraph, scene_class: SceneClass, run: dict[str, Any]
    ) -> None:
        track = [moment.eye for moment in self._moments.items if moment.eye]
        write_page(
            path,
            "report.html",
            filters={"css": _css, "points": _points, "degrees": math.degrees},
            label_colour=label_colour,
            relation_colours=RELATION_COLOURS,
            scene=scene,
            scene_class=scene_class,
            run=run,
            nodes={node.id: node for node in scene.nodes},
            rooms=scene.rooms(),
            room_anchors=room_anchors(scene),
            overlays=[(time, _jpeg(sight)) for time, sight in self._sights.items],
            track=track,
            bounds=_bounds(scene, track),
            duration=self._clock.now,
            curves=self._curves(scene_class),
        )

    def _curves(self, last: SceneClass) -> list[tuple[str, Rgb, list[tuple[float, float]]]]:
        """The likeliest rooms' probabilities over the run, in the plot's 600 by 160 units."""
        moments = [(m.time / (self._clock.now or 1), m.rooms) for m in self._moments.items]
        moments.append((1.0, last.rooms))
        named = dict.fromkeys(room for _, rooms in moments for room in rooms)
        peaks = {room: max(rooms.get(room, 0) for _, rooms in moments) for room in named}
        shown = sorted(peaks, key=lambda room: -peaks[room] - last.rooms.get(room, 0))[:5]
        return [
            (
                room,
                id_colour(rank + 1),
                [(600 * t, 160 * rooms.get(room, 0)) for t, rooms in moments],
            )
            for rank, room in enumerate(shown)
            if peaks[room] > 0.05
        ]


def _css(colour: Rgb) -> str:
    return "#{:02x}{:02x}{:02x}".format(*(round(215 * part) for part in colour))


def _points(points: Sequence[Sequence[float]]) -> str:
    """For SVG, whose y runs down."""
    return " ".join(f"{point[0]:.3f},{-point[1]:.3f}" for point in points)


def _jpeg(sight: Sight) -> str:
    overlay = draw_overlay(sight.frame.bgr, sight.slots, sight.slot_image())
    return inlined(overlay, ".jpg", cv2.IMWRITE_JPEG_QUALITY, 85)


def _bounds(scene: SceneGraph, track: list[list[float]]) -> list[float] | None:
    """The floor plan's view box."""
    corners = [node.extent.corners()[:, :2] for node in scene.of_kind("object") if node.extent]
    if not corners:
        return None
    points = np.vstack([*corners, *track]) * (1, -1)
    return [*(points.min(0) - 0.5), *(np.ptp(points, axis=0) + 1)]
