"""Writes rosbag2 MCAP bags, without ROS."""

from __future__ import annotations

from pathlib import Path

from rosbags.interfaces import (
    Connection,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from ocl_ros.camera.definitions import message_types
from ocl_ros.camera.topics import is_static
from ocl_ros.wire.building import Fields, bag_message

_NEVER = QosTime(0, 0)
_LATCHED = Qos(
    QosHistory.KEEP_LAST, 1, QosReliability.RELIABLE, QosDurability.TRANSIENT_LOCAL,
    _NEVER, _NEVER, QosLiveliness.AUTOMATIC, _NEVER, avoid_ros_namespace_conventions=False,
)  # fmt: skip


class BagWriter:
    def __init__(self, path: Path, *, compress: bool = False) -> None:
        self._writer = Writer(path, version=8, storage_plugin=StoragePlugin.MCAP)
        if compress:
            self._writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        self._types = message_types()
        self._connections: dict[str, Connection] = {}

    def __enter__(self) -> BagWriter:
        self._writer.open()
        return self

    def __exit__(self, *_: object) -> None:
        self._writer.close()

    def write(
        self, topic: str, kind: str, time: int, fields: Fields, *, latched: bool = False
    ) -> None:
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic,
                kind,
                typestore=self._types,
                offered_qos_profiles=[_LATCHED] * (latched or is_static(topic)),
            )
        data = self._types.serialize_cdr(bag_message(self._types, kind, fields), kind)
        self._writer.write(self._connections[topic], time, data)
