"""Perception: a Frame in, Slots out."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ocl_ros.concepts.slot_recognition import Find
from ocl_ros.concepts.taught import label_for
from ocl_ros.perception import masks
from ocl_ros.perception.closer import CloserLooks, look_closer
from ocl_ros.perception.cutting import Corners, cut_box
from ocl_ros.perception.detected import adopt, usable
from ocl_ros.perception.learning import Learner
from ocl_ros.perception.lifting import LONGEST, Lifter
from ocl_ros.perception.model_files import ModelFiles
from ocl_ros.perception.naming import name_slots
from ocl_ros.perception.priming import Primed, Priming
from ocl_ros.perception.runtimes import (
    Grid,
    Runtime,
    choose_device,
    cores_for,
    grid_for,
    open_runtime,
)
from ocl_ros.perception.tracking import Tracker
from ocl_ros.perception.unlabelled import Backdrop
from ocl_ros.values.configs import PRESETS, PerceptionConfig
from ocl_ros.values.frame import Frame
from ocl_ros.values.labels import Distribution
from ocl_ros.values.slots import Origin, Slot, Slots
from ocl_ros.values.weights import HINTS, Reconstruction
from ocl_ros.values.world_model import WorldModel

_TRACKED = 0.5  # of `min_score`, which a slot needs to carry a track on
_LABELS = 5  # a slot
_SHARPEST = 640  # pixels: larger slot images are enlarged from this size


@dataclass(frozen=True)
class Encoded:
    """A frame that has been through the backbone."""

    frame: Frame
    grid: Grid
    features: Any
    small: np.ndarray  # the picture at the lifted size


@dataclass(frozen=True)
class Sight:
    frame: Frame
    slots: Slots
    _owners: np.ndarray = field(repr=False)
    _margins: np.ndarray = field(repr=False)
    reconstruction: Reconstruction | None = field(default=None, repr=False)  # of `slots`, in order

    def slot_image(self) -> np.ndarray:
        """The slot id of each pixel of the frame, or 0, as uint16."""
        small = masks.shrink(self.frame.bgr, masks.fitted(*self.slots.size, _SHARPEST))
        ids = masks.sharpen(self._owners, self._margins, small, self.frame.depth)
        return masks.enlarge(ids, self.slots.size).astype(np.uint16)


class Perception:
    def __init__(
        self, config: PerceptionConfig, runtime: Runtime | None = None, *, lanes: int = 1
    ) -> None:
        """The cores are shared between `lanes` threads that call `encode` at once."""
        self.config = config
        self._files = ModelFiles.of(config.model)
        device, self.device_note = choose_device(config.device)
        self.runtime = runtime or open_runtime(
            self._files, device, threads=max(cores_for(config) // lanes, 1)
        )
        self.learner = Learner(self.runtime, config.teaching)
        self.learner.refresh()
        self.reset()

    def teach(self, name: str, bgr: np.ndarray, box: Corners) -> str:
        """Stores one more example of the thing in the box. Returns a line for the user."""
        return self.learner.store.add(cut_box(self.runtime, label_for(name), bgr, box))

    def reset(self) -> None:
        """The next frame has nothing to do with the last."""
        self._tracker, self._lift, self._digest = Tracker(), Lifter(), -1
        self._closer, self._backdrop = CloserLooks(), Backdrop()

    def __call__(self, frame: Frame, world: WorldModel | None = None) -> Sight:
        return self.perceive(self.encode([frame])[0], world)

    def encode(self, frames: Sequence[Frame]) -> list[Encoded]:
        """Frames of one size. This keeps no state, so it can run ahead of `perceive`."""
        height, width = frames[0].bgr.shape[:2]
        grid, size = (
            grid_for(width, height, PRESETS[self.config.preset]),
            masks.fitted(width, height, LONGEST),
        )
        features = self.runtime.encode([frame.bgr for frame in frames], grid)
        return [
            Encoded(frame, grid, own, masks.shrink(frame.bgr, size))
            for frame, own in zip(frames, features, strict=True)
        ]

    def perceive(self, encoded: Encoded, world: WorldModel | None = None) -> Sight:
        frame, patches = encoded.frame, np.array(encoded.grid[::-1] * 2)
        world = world if self.config.priming else None
        priming = Priming.of(world, frame, self._files.card.labels)
        self._tracker.follow(encoded.small)
        detections, theirs = usable(frame, self.config.min_score)
        hints = np.vstack(
            [theirs, priming.boxes[: HINTS // 2], self._tracker.boxes, np.zeros((HINTS, 4))]
        )
        prediction = self.runtime.predict(
            encoded.features, (hints[:HINTS] * patches).astype(np.float32)
        )
        if not self._files.labelled:
            prediction = self._backdrop(prediction, frame)
        self.learner.refresh()
        recognise = self.learner.recogniser
        finds = recognise(self.runtime.patches(encoded.features), prediction) if recognise else []
        # Without labels, a closer look could only cut things into more pieces.
        window = self._closer.window(world, frame, self.config.closer_looks * self._files.labelled)
        if window:
            prediction = look_closer(self.runtime, frame, window, prediction, self.config.min_score)
        prediction, given = adopt(prediction, detections, theirs)
        prediction, taught = name_slots(prediction, finds, self.config.min_score)

        size = (frame.bgr.shape[1], frame.bgr.shape[0])
        primed = priming.apply(prediction, self.config.min_score, whole=list(taught))
        boxes = np.clip(primed.prediction.boxes / patches, 0, 1)
        slots, ids = self._select(primed, given, taught, boxes, size)
        # The map gets the network's own masks, so that an expected shape cannot confirm itself.
        seeded, shown = np.append(False, primed.seeded), primed.prediction.owners
        owners = (ids * ~seeded)[prediction.owners]
        owners = np.where(owners, owners, (ids * seeded)[shown])
        digest = zlib.crc32(encoded.small.data)
        found = Slots(
            stamp=frame.stamp,
            camera=frame.camera,
            size=size,
            model=self._files.model_id,
            slots=slots,
            look=dict(zip(self._files.card.rooms, prediction.look.tolist(), strict=True)),
            owners=masks.sharpen(owners, prediction.margins, encoded.small, frame.depth),
            intrinsics=frame.intrinsics,
            repeated=digest == self._digest,
            descriptor=prediction.descriptor,
            closer_look=window,
        )
        self._digest = digest
        if drawn := prediction.reconstruction:
            drawn = drawn._replace(
                sources=drawn.sources[np.argsort(ids[1:])[(ids[1:] == 0).sum() :]]
            )
        return Sight(frame, self._lift(found, frame), ids[shown], primed.prediction.margins, drawn)

    def _select(
        self,
        primed: Primed,
        given: dict[int, Distribution],
        taught: dict[int, Find],
        boxes: np.ndarray,
        size: tuple[int, int],
    ) -> tuple[tuple[Slot, ...], np.ndarray]:
        """The slots that hold something, best first, and a table from the network's ids to theirs."""
        prediction, least = primed.prediction, self.config.min_score
        raw = prediction.scores
        raw_scores, scores = raw.max(1), primed.scores.max(1)
        tracks = self._tracker.match(
            boxes, prediction.latents, raw_scores * (raw_scores >= _TRACKED * least)
        )
        strengths = np.maximum(raw_scores, scores * (primed.wholes < 0))
        kept = np.flatnonzero(((strengths >= least) & (strengths > 0)) | (tracks > 0))
        kept = kept[np.argsort(-scores[kept], kind="stable")]
        named = self._tracker.keep(tracks[kept], boxes[kept], prediction.latents[kept])
        slots, ids = list[Slot](), np.zeros(len(raw) + 1, np.uint8)
        ids[kept + 1] = np.arange(len(kept)) + 1
        for index, track in zip(kept.tolist(), named, strict=True):
            origin: Origin = "image"
            if index in given:
                origin = "detector"
            elif raw_scores[index] < least:
                origin = "track" if tracks[index] and not primed.seeded[index] else "expectation"
            slot = Slot(
                id=len(slots) + 1,
                track=int(track),
                origin=origin,
                box=tuple((boxes[index] * (size * 2)).tolist()),
                raw=given.get(index) or self._distribution(raw[index]),
                primed=given.get(index) or self._distribution(primed.scores[index]),
                latent=prediction.latents[index],
                points=np.zeros((0, 3), np.float32),
                piece_of=int(ids[primed.wholes[index] + 1]),
                taught=taught[index].label if index in taught else "",
                taught_score=taught[index].score if index in taught else 0.0,
            )
            slots.append(slot)
        return tuple(slots), ids

    def _distribution(self, scores: np.ndarray) -> Distribution:
        """The best labels. The others share what chance the best one leaves, so the sum is at most 1."""
        order = np.argsort(-scores, kind="stable")[:_LABELS]
        first, *rest = scores[order].tolist()
        room = min((1 - first) / (sum(rest) + 1e-9), 1)
        shares = [first, *(score * room for score in rest)]
        return {self._files.card.labels[n]: share for n, share in zip(order, shares, strict=True)}
