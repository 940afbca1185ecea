"""The files of a bag, each read by its format's library."""

from __future__ import annotations

import io
import os
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
import zstandard
from mcap.reader import NonSeekingReader, SeekingReader
from rosbags import rosbag1, rosbag2

from ocl_ros.values.errors import InputError

Record = tuple[str, int, bytes]  # a topic, the time of recording, and a serialised message
_PART = re.compile(r"(.*?)(?:_(\d+))?\.(mcap|db3|bag)(\.zstd)?", re.IGNORECASE)
_MCAP_MAGIC, _ZSTD_MAGIC = b"\x89MCAP0\r\n", b"\x28\xb5\x2f\xfd"


@dataclass(frozen=True)
class Channel:
    topic: str
    kind: str  # as ROS 2 spells it
    count: int
    definition: str  # for ROS 1, where a recorder's own version of a type may differ


def part_paths(path: Path) -> list[Path]:
    """In the order of recording. A recorder that was killed leaves no metadata.yaml."""
    if not path.is_dir():
        return [path]
    metadata = path / "metadata.yaml"
    if metadata.exists() and (described := yaml.safe_load(metadata.read_bytes())):
        names = described["rosbag2_bagfile_information"]["relative_file_paths"]
        return [path / Path(name).name for name in names]
    matches = [_PART.fullmatch(p.name) for p in sorted(path.glob("[!.]*")) if p.is_file()]
    # Sorted, a file comes before its compressed copy, which may be unfinished.
    parts = {(m[1], int(m[2] or -1), m[3]): m[0] for m in reversed(matches) if m}
    if not parts:
        raise InputError(f"{path} is not a bag: it has no metadata.yaml, .mcap, .db3 or .bag")
    if len({(name, suffix) for name, _, suffix in parts}) > 1:
        raise InputError(
            f"{path} holds several bags; name one: {', '.join(sorted(parts.values()))}"
        )
    return [path / parts[key] for key in sorted(parts)]


def open_part(path: Path, resources: ExitStack) -> McapPart | RosbagsPart:
    if path.suffix == ".zstd":
        plain = Path(resources.enter_context(tempfile.TemporaryDirectory()), path.stem)
        with zstandard.open(path, "rb") as packed, plain.open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
        path = plain
    if path.suffix.lower() == ".mcap":
        return McapPart(path)
    if path.suffix.lower() not in (".bag", ".db3"):
        raise ValueError("it is not a .mcap, .db3 or .bag file, nor a video")
    reader = rosbag1.Reader(path) if path.suffix.lower() == ".bag" else rosbag2.Reader(path)
    return RosbagsPart(resources.enter_context(reader))


def unpacked(data: bytes) -> bytes:
    """rosbag2 can compress each message. A plain one begins with CDR's 0."""
    if data[:4] != _ZSTD_MAGIC:
        return data
    return zstandard.ZstdDecompressor().stream_reader(io.BytesIO(data)).read()


class RosbagsPart:
    """A ROS 1 bag, or a rosbag2 sqlite3 file."""

    whole = True

    def __init__(self, reader: Any) -> None:
        self._reader = reader
        self.ros1 = isinstance(reader, rosbag1.Reader)
        self.start: int = reader.start_time
        self.channels = [
            Channel(c.topic, c.msgtype, c.msgcount, c.msgdef.data) for c in reader.connections
        ]

    def records(self, topics: Collection[str], start: int | None) -> Iterator[Record]:
        connections = [c for c in self._reader.connections if c.topic in topics]
        for connection, time, data in self._reader.messages(connections, start):
            yield connection.topic, time, data


class McapPart:
    """Read by its index, or from the front if it has none, as when its end is missing."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            reader = SeekingReader(file)
            self.ros1 = reader.get_header().profile == "ros1"
            file.seek(-len(_MCAP_MAGIC), os.SEEK_END)
            self.whole = file.read() == _MCAP_MAGIC
            summary = reader.get_summary() if self.whole else None
        figures = summary.statistics if summary and summary.chunk_indexes else None
        self._indexed = bool(figures and figures.channel_message_counts)
        if summary and figures and self._indexed:
            self.start, counts = figures.message_start_time, figures.channel_message_counts
            found = {n: (summary.schemas.get(c.schema_id), c) for n, c in summary.channels.items()}
        else:
            self.start, counts, found = 2**63, Counter[int](), {}
            with suppress(Exception):  # `records` comes to the same place, and reports it
                for schema, channel, message in self._messages(None, None):
                    self.start = min(self.start, message.log_time)
                    counts[channel.id] += 1
                    found[channel.id] = schema, channel
        self.channels = [
            Channel(
                channel.topic,
                re.sub(r"^(\w+)/(\w+)$", r"\1/msg/\2", schema.name),
                counts.get(number, 0),
                schema.data.decode() if self.ros1 else "",
            )
            for number, (schema, channel) in found.items()
            if schema and channel.message_encoding == ("ros1" if self.ros1 else "cdr")
        ]

    def records(self, topics: Collection[str], start: int | None) -> Iterator[Record]:
        for _, channel, message in self._messages(topics, start):
            yield channel.topic, message.log_time, message.data

    def _messages(self, topics: Collection[str] | None, start: int | None) -> Iterator[Any]:
        with self._path.open("rb") as file:
            reader = (SeekingReader if self._indexed else NonSeekingReader)(file, True)
            # To sort without an index, it would first read the whole file into memory.
            yield from reader.iter_messages(topics, start, log_time_order=self._indexed)
