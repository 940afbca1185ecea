"""Perception's side of teaching: it cuts examples from its last few frames, and keeps those of others."""

from __future__ import annotations

import contextlib
from typing import Any

from ocl_ros import msg
from ocl_ros.camera.headers import frame_of, stamp_of
from ocl_ros.concepts.taught import Example
from ocl_ros.nodes.base import StageNode
from ocl_ros.perception.cutting import cut_box, cut_mask
from ocl_ros.perception.stage import Perception, Sight
from ocl_ros.values.errors import InputError, OclError
from ocl_ros.wire.building import Fields, live_message
from ocl_ros.wire.common import header_fields
from ocl_ros.wire.lessons import example_fields, read_example_message

_FRAMES, _FEWEST, _BYTES = 10, 3, 20_000_000  # that are kept, since the graph is a little behind


class Pupil:
    def __init__(self, node: StageNode, perception: Perception) -> None:
        self._node, self._perception, self._store = node, perception, perception.learner.store
        self._sights: list[Sight] = []  # replaced whole, as another thread reads it
        self._answered = 0
        self._examples = node.publisher(msg.Example, "examples", 10)
        node.listen(msg.Lesson, "lessons", self._on_lesson, 10)
        node.listen(msg.Example, "examples", self._on_example, 10)

    def keep(self, sight: Sight) -> None:
        count = min(max(_BYTES // sight.frame.bgr.nbytes, _FEWEST), _FRAMES)
        self._sights = [*self._sights, sight][-count:]

    def _on_lesson(self, lesson: Any) -> None:
        if lesson.forget:
            with contextlib.suppress(InputError, OSError):  # the graph may share this folder
                self._store.forget(lesson.name)
            return
        sights = [sight for sight in self._sights if sight.slots.camera == frame_of(lesson)]
        if not sights:
            return
        answer: Fields
        try:
            example = self._cut(lesson, sights)
            self._store.add(example)
            answer = example_fields(example)
        except (OclError, OSError) as error:
            answer = {"refusal": str(error)}
        header = header_fields(stamp_of(lesson) or sights[-1].slots.stamp, frame_of(lesson))
        self._answered = lesson.serial
        self._examples.publish(
            live_message(msg.Example, answer | {"header": header, "serial": lesson.serial})
        )

    def _cut(self, lesson: Any, sights: list[Sight]) -> Example:
        sight, box = sights[-1], tuple(lesson.box.tolist())
        if lesson.slot:
            slots = {
                slot.id: (sight, slot.box)
                for sight in sights
                if sight.slots.stamp == stamp_of(lesson)
                for slot in sight.slots.slots
            }
            if lesson.slot not in slots:
                raise InputError("that object is not in view: turn the camera to it, and try again")
            sight, box = slots[lesson.slot]
            if (mask := sight.slot_image() == lesson.slot).any():
                return cut_mask(lesson.name, sight.frame.bgr, mask)
        return cut_box(self._perception.runtime, lesson.name, sight.frame.bgr, box)

    def _on_example(self, message: Any) -> None:
        if message.serial != self._answered and not message.refusal:
            try:
                self._store.add(read_example_message(message))
            except (OclError, OSError) as error:
                self._node.get_logger().warning(f"another camera's example is not kept: {error}")
