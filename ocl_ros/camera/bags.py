"""ROS 1 and ROS 2 bags, read without ROS."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from ocl_ros.camera.definitions import message_types
from ocl_ros.camera.detections import DETECTIONS, DETECTOR_PATIENCE
from ocl_ros.camera.pairing import Capture, Pairing
from ocl_ros.camera.storage import McapPart, Record, RosbagsPart, open_part, part_paths, unpacked
from ocl_ros.camera.topics import TF_TYPES, choose_topics, could_be_camera, is_static, tf_topics_of
from ocl_ros.camera.transforms import Transforms
from ocl_ros.values.configs import CameraConfig
from ocl_ros.values.errors import InputError


class Bag:
    """The camera, detector and TF messages of a bag, and nothing else that it holds."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise InputError(f"{path} does not exist")
        self.path = path
        self.damage: dict[str, str] = {}  # by file: why not all of it can be read
        self._parts: dict[str, McapPart | RosbagsPart] = {}
        with ExitStack() as resources:
            try:
                self._open(resources)
            except InputError:
                raise
            except Exception as error:  # each format fails in its own way
                raise InputError(f"cannot read {path} as a bag: {_reason(error)}") from error
            self._resources = resources.pop_all()

    def _open(self, resources: ExitStack) -> None:
        for file in part_paths(self.path):
            try:
                self._parts[file.name] = open_part(file, resources)
            except Exception as error:  # the other files are still worth reading
                self.damage[file.name] = _reason(error)
        if not self._parts:
            raise ValueError(next(iter(self.damage.values()), "it has no files"))
        self.damage |= {n: "its end is missing" for n, p in self._parts.items() if not p.whole}
        parts = self._parts.values()
        self.ros1, self.start = any(p.ros1 for p in parts), min(p.start for p in parts)
        channels = [channel for part in parts for channel in part.channels if channel.count]
        # Each topic's type.
        self.cameras = {c.topic: c.kind for c in channels if could_be_camera(c.topic, c.kind)}
        self.tf = {c.topic: c.kind for c in channels if c.kind in TF_TYPES}
        self.detectors = {
            c.topic: c.kind for c in channels if c.kind == DETECTIONS and not self.ros1
        }
        self._kinds, self.counts = self.cameras | self.tf | self.detectors, Counter[str]()
        self._types = get_typestore(Stores.EMPTY if self.ros1 else Stores.ROS2_JAZZY)
        if self.detectors:
            self._types = message_types()
        for channel in channels:
            self.counts[channel.topic] += channel.count
            if self.ros1 and channel.topic in self._kinds:
                self._types.register(get_types_from_msg(channel.definition, channel.kind))

    def __enter__(self) -> Bag:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    @property
    def partial(self) -> str:
        """What could not be read so far, in words; empty if nothing."""
        faults = "; ".join(f"{name}: {reason}" for name, reason in self.damage.items())
        return faults and f"the bag is partial ({faults})"

    def raw(self, topics: Collection[str], start: int | None = None) -> Iterator[Record]:
        """A damaged file is read as far as it goes."""
        for name, part in self._parts.items():
            if not any(channel.topic in topics for channel in part.channels):
                continue
            try:
                for topic, time, data in part.records(topics, start):
                    yield topic, time, data if self.ros1 else unpacked(data)
            except Exception as error:
                self.damage.setdefault(name, _reason(error))

    def decode(self, topic: str, data: bytes) -> Any:
        read = self._types.deserialize_ros1 if self.ros1 else self._types.deserialize_cdr
        try:
            return read(data, self._kinds[topic])
        except Exception as error:
            raise InputError(f"a message on {topic} is not a {self._kinds[topic]}") from error

    def first_messages(self) -> dict[str, Any]:
        """The first sound one of each topic that could be a camera's."""
        first = {}
        for topic in self.cameras:
            for _, _, data in self.raw([topic]):
                with suppress(InputError):
                    first[topic] = self.decode(topic, data)
                    break
        return first

    def static_transforms(self, topics: Collection[str]) -> Iterator[Any]:
        """Wherever in the bag they are."""
        for topic, _, data in self.raw([topic for topic in topics if is_static(topic)]):
            with suppress(InputError):
                yield self.decode(topic, data)


def _reason(error: Exception) -> str:
    return " ".join(str(error).split()) or type(error).__name__


class _Unreadable:
    """Stands for a frame, so that it is counted as skipped."""

    stamp = 0

    def __init__(self, error: InputError) -> None:
        self._error = error

    def __call__(self) -> Any:
        raise self._error


class BagCamera:
    """Every colour image of a bag, paired as the perception node would pair it."""

    def __init__(self, bag: Bag, config: CameraConfig) -> None:
        self._bag, self._config, self._first = bag, config, bag.first_messages()
        try:
            self.topics = choose_topics(self._first, config)
        except InputError as error:
            reason = "; ".join(filter(None, (str(error), bag.partial)))
            raise InputError(f"{bag.path}: {reason}") from error
        self._detectors = [
            t for t in bag.detectors if t.strip("/") == config.detector_topic.strip("/")
        ]
        if config.detector_topic and not self._detectors:
            listing = (
                f"there is only {', '.join(bag.detectors)}"
                if bag.detectors
                else "there is none at all"
            )
            raise InputError(
                f"{bag.path}: no Detection2DArray on {config.detector_topic}; {listing}"
            )
        self.count = bag.counts[self.topics.colour]
        self.description = self.topics.describe("--color-topic")
        self.lacking = Counter[str]()  # how many frames did without each thing

    @property
    def partial(self) -> str:
        return self._bag.partial

    def __iter__(self) -> Iterator[Capture | _Unreadable]:
        bag, time, transforms = self._bag, 0, Transforms()
        pairing = Pairing(self.topics, transforms, self._config)
        tf = tf_topics_of(self.topics.colour, bag.tf)
        for message in bag.static_transforms(tf):
            transforms.add(message, static=True)
        for topic in filter(None, (self.topics.info, self.topics.depth_info)):
            pairing.add(topic, self._first[topic], time)  # it may be sent seldom, or late
        for topic, time, data in bag.raw(
            [*(t for t in bag.cameras if t in self.topics), *tf, *self._detectors]
        ):
            try:
                message = bag.decode(topic, data)
            except InputError as error:
                if topic == self.topics.colour:
                    yield _Unreadable(error)
                continue
            if topic in tf:
                transforms.add(message, static=is_static(topic), time=time)
            else:
                pairing.add(
                    self._config.detector_topic if topic in self._detectors else topic,
                    message,
                    time,
                )
            yield from self._counted(pairing.ready(time))
        yield from self._counted(pairing.ready(time + DETECTOR_PATIENCE))

    def _counted(self, captures: list[Capture]) -> Iterator[Capture]:
        for capture in captures:
            self.lacking.update(capture.lacking)
            yield capture
