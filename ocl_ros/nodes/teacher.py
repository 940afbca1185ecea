"""The scene graph's services for taught objects. It has no pixels, so it asks perception for them."""

from __future__ import annotations

import contextlib
import math
import secrets
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.task import Future

from ocl_ros import msg, srv
from ocl_ros.concepts.taught import TaughtObjects, label_for
from ocl_ros.graph.stage import Mapper
from ocl_ros.nodes.base import StageNode
from ocl_ros.values.errors import InputError, OclError
from ocl_ros.wire.building import Fields, live_message
from ocl_ros.wire.common import header_fields
from ocl_ros.wire.lessons import read_example_message

_PATIENCE = 10.0  # seconds for perception to answer


class Teacher:
    def __init__(self, node: StageNode, mapper: Mapper, publish: Callable[[], None]) -> None:
        """`publish` sends the graph, once names in it have changed."""
        self._node, self._mapper, self._publish = node, mapper, publish
        self._store = TaughtObjects()
        self._checked = (-1, -1)  # the store's revision, and the map's epoch
        self._serial, self._answer, self._deadline = 0, Future(), math.inf
        self._lessons = node.publisher(msg.Lesson, "lessons", 10)
        node.listen(msg.Example, "examples", self._on_example, 10)
        node.serve(srv.Forget, "forget", self._forget)
        node.serve(srv.ListTaught, "list_taught", self._list)
        # While `teach` waits it holds its callback group, so it has one of its own.
        teach = node.create_service(
            srv.Teach, "teach", self._serve, callback_group=MutuallyExclusiveCallbackGroup()
        )
        node.until_inactive(lambda: node.destroy_service(teach))
        node.every(0.25, self._tick)
        self.clear_forgotten()

    def clear_forgotten(self) -> bool:
        """Takes names that are no longer taught off the map. Returns whether it had any."""
        state = self._store.revision(), self._mapper.epoch
        stale, self._checked = state != self._checked, state
        return stale and self._mapper.retain(self._store.files().keys())

    def _tick(self) -> None:
        if time.monotonic() > self._deadline:
            self._finish(None)
        if self.clear_forgotten():
            self._publish()

    async def _serve(self, request: Any, response: Any) -> Any:
        try:
            response.message, response.success = await self._teach(request), True
        except (OclError, OSError) as error:
            response.message = str(error)
        return response

    async def _teach(self, request: Any) -> str:
        label, box, key = label_for(request.name), np.array(request.box, float), request.id
        if bool(key) == box.any():
            raise InputError("give either the id of an object or a box")
        self._store.check_room(label)
        if key:
            camera, stamp, slot = self._mapper.map.sighting(key)
        else:
            camera, stamp, slot = self._mapper.camera(request.camera), 0, 0
            key = self._mapper.map.object_in(camera, box)
        if not self._lessons.get_subscription_count():
            raise InputError("no perception node is running, and only that has the pictures")
        self._serial, self._answer = secrets.randbits(63), Future(executor=self._node.executor)
        self._deadline, epoch = time.monotonic() + _PATIENCE, self._mapper.epoch
        lesson = {"serial": self._serial, "name": label, "slot": slot, "box": box.tolist()}
        self._send(lesson | {"header": header_fields(stamp, camera)})
        if (answer := await self._answer) is None:
            raise InputError(f"the perception node of {camera} did not answer")
        news = self._store.add(read_example_message(answer))
        self._mapper.name(key if epoch == self._mapper.epoch else 0, label)
        self._publish()
        return news

    def _on_example(self, message: Any) -> None:
        if message.serial == self._serial and self._deadline < math.inf:
            self._finish(message)

    def _finish(self, answer: Any) -> None:
        self._deadline = math.inf
        self._answer.set_result(answer)

    def _forget(self, request: Any) -> str:
        try:  # here first, or a perception node that shares the folder could leave nothing to find
            news = self._store.forget(request.name)
        finally:  # another machine may know it even if this does not
            with contextlib.suppress(InputError):
                self._send({"name": label_for(request.name), "forget": True})
        self._mapper.retain(self._store.files().keys())
        self._publish()
        return news

    def _list(self, _: Any) -> Fields:
        files = self._store.files()
        return {
            "names": list(files),
            "examples": [len(own) for own in files.values()],
            "message": self._store.listing() or "nothing has been taught",
        }

    def _send(self, lesson: Fields) -> None:
        self._lessons.publish(live_message(msg.Lesson, lesson))
