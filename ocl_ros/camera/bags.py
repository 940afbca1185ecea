"""ROS 1 and ROS 2 bags, read without ROS."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Connection, MessageDefinitionFormat
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from ocl_ros.camera.pairing import PATIENCE, Capture, Pairing
from ocl_ros.camera.topics import TF_TYPES, choose_topics, could_be_camera, is_static
from ocl_ros.camera.transforms import Transforms
from ocl_ros.values.configs import CameraConfig
from ocl_ros.values.errors import InputError


class Bag:
    """The camera and TF messages of a bag, and nothing else that it holds."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.exists():
            raise InputError(f"{path} does not exist")
        if path.is_dir() and not (path / "metadata.yaml").exists():
            parts = [p for p in path.iterdir() if p.suffix in (".mcap", ".db3", ".bag")]
            if len(parts) != 1:
                raise InputError(f"{path} is not a bag: it has no metadata.yaml")
            path = parts[0]
        self.ros1 = path.is_file() and path.suffix == ".bag"
        with self._reading():
            self._reader: Any = rosbag1.Reader(path) if self.ros1 else rosbag2.Reader(path)
            self._reader.open()
        connections: list[Connection] = self._reader.connections
        self.cameras = [c for c in connections if could_be_camera(c.topic, c.msgtype)]
        self.tf = [c for c in connections if c.msgtype in TF_TYPES]
        self.start: int = self._reader.start_time
        self._types = get_typestore(Stores.EMPTY if self.ros1 else Stores.ROS2_JAZZY)
        for connection in (*self.cameras, *self.tf) if self.ros1 else ():
            if connection.msgdef.format == MessageDefinitionFormat.MSG:
                self._types.register(get_types_from_msg(connection.msgdef.data, connection.msgtype))

    def __enter__(self) -> Bag:
        return self

    def __exit__(self, *_: object) -> None:
        self._reader.close()

    def raw(
        self, connections: Iterable[Connection], start: int | None = None
    ) -> Iterator[tuple[Connection, int, bytes]]:
        """Serialised messages, with the time at which each was recorded."""
        connections = list(connections)
        with self._reading():
            if connections:  # to rosbags, none means all
                yield from self._reader.messages(connections, start)

    def decode(self, connection: Connection, data: bytes) -> Any:
        with self._reading():
            read = self._types.deserialize_ros1 if self.ros1 else self._types.deserialize_cdr
            return read(data, connection.msgtype)

    def first_messages(self) -> dict[str, Any]:
        """Of each topic that could be a camera's."""
        first = {}
        for connection in self.cameras:
            for _, _, data in self.raw([connection]):
                first[connection.topic] = self.decode(connection, data)
                break
        return first

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # each storage format fails in its own way
            reason = " ".join(str(error).split()) or type(error).__name__
            raise InputError(f"cannot read {self.path} as a bag: {reason}") from error


class BagCamera:
    """Every colour image of a bag, paired as the perception node would pair it."""

    def __init__(self, bag: Bag, config: CameraConfig) -> None:
        try:
            self.topics = choose_topics(bag.first_messages(), config)
        except InputError as error:
            raise InputError(f"{bag.path}: {error}") from error
        self._bag, self._transforms = bag, Transforms()
        self._pairing = Pairing(self.topics, self._transforms, config.world_frame)
        self.count = sum(c.msgcount for c in bag.cameras if c.topic == self.topics.colour)
        self.description = str(self.topics)
        self.lacking: dict[str, int] = {}  # how many frames did without each thing

    def __iter__(self) -> Iterator[Capture]:
        bag, time = self._bag, 0
        for connection, time, data in bag.raw(
            [*(c for c in bag.cameras if c.topic in self.topics), *bag.tf]
        ):
            message = bag.decode(connection, data)
            if connection.msgtype in TF_TYPES:
                self._transforms.add(message, static=is_static(connection.topic))
            else:
                self._pairing.add(connection.topic, message, time)
            yield from self._ready(time)
        yield from self._ready(time + PATIENCE)

    def _ready(self, time: int) -> list[Capture]:
        captures = self._pairing.ready(time)
        for capture in captures:
            for lack in capture.lacking:
                self.lacking[lack] = self.lacking.get(lack, 0) + 1
        return captures
