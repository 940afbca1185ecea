"""The three stages in a loop: what the nodes do over topics, in one process and repeatably."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from ocl_ros.camera.photos import photo_frame
from ocl_ros.context.stage import Context, Understanding
from ocl_ros.graph.stage import Mapper
from ocl_ros.perception.runtimes import Runtime, cores_for
from ocl_ros.perception.stage import Encoded, Perception, Sight
from ocl_ros.perception.streams import Source, encode_ahead
from ocl_ros.values.configs import ContextConfig, GraphConfig, PerceptionConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.frame import Frame
from ocl_ros.values.scene import SceneClass, SceneGraph


class Pipeline:
    def __init__(
        self,
        perception: PerceptionConfig = PerceptionConfig(),
        graph: GraphConfig = GraphConfig(),
        context: ContextConfig = ContextConfig(),
        *,
        runtime: Runtime | None = None,
    ) -> None:
        self.lanes = 1 if runtime else cores_for(perception)
        self.perception = Perception(perception, runtime, lanes=self.lanes)
        self._mapper, self.context = Mapper(graph), Context(context)
        self._understanding: Understanding | None = None  # the context's latest
        self.latest_scene, self._current = SceneGraph(), False  # until more frames come

    def reset(self) -> None:
        """Starts a new scene."""
        self.perception.forget()
        self._mapper.reset()
        self._understanding, self.latest_scene, self._current = None, SceneGraph(), False

    def step(self, frame: Frame) -> Sight:
        return self.advance(self.perception.encode([frame])[0])

    def run(self, sources: Iterable[Source]) -> Iterator[Sight | InputError]:
        """`step` for each frame, with the same results but on every core. A bad frame gives its error."""
        for encoded in encode_ahead(self.perception, sources, lanes=self.lanes):
            try:
                yield self.advance(encoded) if isinstance(encoded, Encoded) else encoded
            except InputError as error:
                yield error

    def photos(self, paths: Iterable[Path]) -> Iterator[tuple[Sight, SceneGraph] | InputError]:
        """Each photo as a scene of its own."""
        self.reset()
        for result in self.run(partial(photo_frame, path) for path in paths):
            yield result if isinstance(result, InputError) else (result, self.scene())
            self.reset()

    @property
    def understanding(self) -> Understanding | None:
        """The context's latest."""
        return self._understanding

    @property
    def scene_class(self) -> SceneClass:
        """As the context last judged it."""
        return self._understanding.scene_class if self._understanding else SceneClass()

    def scene(self) -> SceneGraph:
        """The graph as of the last frame, with the room's name and the relations."""
        if not self._current:
            scene = self._mapper.snapshot()
            self._understanding = self.context(scene)
            self._current = True
            self.latest_scene = scene.annotated(
                self._understanding.scene_class, self._understanding.relations
            )
        return self.latest_scene

    def advance(self, encoded: Encoded) -> Sight:
        """`step`, for a frame that has been through the backbone."""
        sight = self.perception.perceive(
            encoded, self._understanding.world if self._understanding else None
        )
        self._mapper.update(sight.slots)
        self._current = False
        if self._mapper.due:
            self.scene()
        return sight
