"""The three stages in a loop: what the nodes do over topics, in one process and repeatably."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from ocl_ros.camera.photos import photo_frame
from ocl_ros.context.stage import Context, Understanding
from ocl_ros.graph.annotations import Annotations
from ocl_ros.graph.records import write_map
from ocl_ros.graph.stage import Mapper
from ocl_ros.perception.cutting import Corners, main_object
from ocl_ros.perception.runtimes import Runtime, cores_for
from ocl_ros.perception.stage import Encoded, Perception, Sight
from ocl_ros.perception.streams import Source, encode_ahead
from ocl_ros.relations.questions.answers import Answer
from ocl_ros.values.configs import ContextConfig, GraphConfig, PerceptionConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.frame import Frame
from ocl_ros.values.pools import one_blas_thread
from ocl_ros.values.scene import SceneClass, SceneGraph
from ocl_ros.values.slots import Slots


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
        self.mapper, self.context = Mapper(graph), Context(context)
        self._annotations = Annotations(SceneGraph())
        self.latest_vicinity: SceneGraph | None = None  # if that is what the context last saw
        self._understanding: Understanding | None = None  # the context's latest
        self.latest_scene, self._current = SceneGraph(), False  # until more frames come
        self._taught = frozenset[str]()  # as the mapper was last told

    def reset(self) -> None:
        """Starts a new scene."""
        self.perception.reset()
        self.mapper = Mapper(self.mapper.config, epoch=self.mapper.epoch)
        self._understanding, self.latest_scene, self._current = None, SceneGraph(), False

    def teach(self, name: str, bgr: np.ndarray, box: Corners | None = None) -> str:
        """The thing in the box, or the picture's main object, is labelled from the next frame on."""
        return self.perception.teach(name, bgr, box or main_object(self.perception.runtime, bgr))

    def forget(self, name: str) -> str:
        news = self.perception.learner.store.forget(name)
        self.perception.learner.refresh()
        self._clear_forgotten()
        return news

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
            self.latest_scene, self._current = self._understand(whole=True), True
            self.latest_vicinity = None
        return self.latest_scene

    def ask(self, question: str) -> Answer:
        """About the scene as of the last frame. Raises UnanswerableError where it would have to guess."""
        self.scene()
        return self.context.ask(question)

    def save(self, path: Path) -> None:
        """A scene file from which the scene graph node can go on."""
        write_map(self.mapper.map, self.scene(), path)

    def advance(self, encoded: Encoded) -> Sight:
        """`step`, for a frame that has been through the backbone."""
        world = self._understanding.world if self._understanding else None
        with one_blas_thread():
            sight = self.perception.perceive(encoded, world)
            self._clear_forgotten()
            self.take(sight.slots)
        return sight

    def take(self, slots: Slots) -> None:
        """All that follows perception."""
        self.mapper.update(slots)
        self._current = False
        if self.mapper.due and self.mapper.whole_due:
            self.scene()
        elif self.mapper.due:
            self.latest_vicinity = self._understand(whole=False)

    def _clear_forgotten(self) -> None:
        if (labels := self.perception.learner.labels) != self._taught:
            self._taught = labels
            self._current &= not self.mapper.retain(labels)

    def _understand(self, *, whole: bool) -> SceneGraph:
        scene = self.mapper.snapshot(whole=whole)
        self._understanding = understanding = self.context(scene, whole=whole)
        if scene.epoch != self._annotations.epoch:
            self._annotations = Annotations(scene)
        self._annotations.name(understanding.scene_class)
        among = None if whole else [node.id for node in scene.nodes]
        self._annotations.relate(understanding.relations, among)
        return self._annotations.on(scene, whole=whole)
