"""One recording in every form that cameras and recorders give it."""

import shutil
import sqlite3
import struct
from contextlib import closing
from functools import partial

import cv2
import mcap.writer
import numpy as np
from rosbags import rosbag1
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from support import TYPES

from ocl_ros.camera.topics import COMPRESSED, IMAGE, INFO, TF_TYPES
from ocl_ros.wire.building import bag_message
from ocl_ros.wire.common import header_fields
from ocl_ros.wire.sensors import camera_info_fields, tf_fields

ROS1 = get_typestore(Stores.ROS1_NOETIC)
ROS1.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF_TYPES[0]))


def raw(encoding, pixels, *, height=None, padding=0):
    rows = np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=7)
    return {
        "encoding": encoding,
        "height": height or len(pixels),
        "width": pixels.shape[1],
        "step": rows.shape[1],
        "is_bigendian": int(pixels.dtype.byteorder == ">"),
        "data": rows.ravel(),
    }


def packed(form, *parts):
    return {"format": form, "data": np.frombuffer(b"".join(map(bytes, parts)), np.uint8)}


def kind_of(fields):
    return COMPRESSED if "format" in fields else IMAGE


def rvl(pixels):
    """A plain rendering of the paper's encoder."""
    nibbles, values, at, last = [], pixels.astype(np.int16).ravel().tolist(), 0, 0

    def put(number):
        while number > 7:
            nibbles.append(number & 7 | 8)
            number >>= 3
        nibbles.append(number)

    while at < len(values):
        for zeros in (True, False):
            start = at
            while at < len(values) and (values[at] == 0) == zeros:
                at += 1
            put(at - start)
        for value in values[start:at]:
            put((value - last) << 1 ^ (value - last) >> 31)
            last = value
    words = np.reshape(nibbles + [0] * (-len(nibbles) % 8), (-1, 8)) @ 16 ** np.arange(7, -1, -1)
    return struct.pack("<II", *pixels.shape[::-1]) + words.astype("<u4").tobytes()


def lossless_colours(bgr):
    rgb, png = bgr[..., ::-1], cv2.imencode(".png", bgr)[1]
    forms = {"bgr": bgr, "rgb": rgb}
    forms |= {f"{name}a": np.dstack([p, np.full_like(p[..., 0], 9)]) for name, p in forms.items()}
    deep = {name: pixels.astype(np.uint16) * 257 for name, pixels in forms.items()}
    return [
        *(raw(f"{name}8", pixels) for name, pixels in forms.items()),
        *(raw(f"{name}16", pixels) for name, pixels in deep.items()),
        raw("rgb16", deep["rgb"].astype(">u2")),
        raw("rgb8", rgb, padding=5),
        raw("8UC3", bgr),
        *(packed(form, png) for form in ("rgb8; png compressed bgr8", "png", "")),
    ]


def yuv_colours(bgr):
    height, width = bgr.shape[:2]
    planes = cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420)
    y, (u, v) = planes[:height], planes[height:].reshape(2, height // 2, width // 2)
    uv, vu = (np.dstack(pair).reshape(-1, width) for pair in ((u, v), (v, u)))
    chroma = uv.repeat(2, axis=0)
    return [
        *(raw(name, np.dstack([y, chroma])) for name in ("yuv422_yuy2", "yuyv")),
        *(raw(name, np.dstack([chroma, y])) for name in ("yuv422", "uyvy")),
        raw("nv12", np.vstack([y, uv]), height=height),
        raw("nv21", np.vstack([y, vu]), height=height),
    ]


def lossy_colours(bgr):
    jpeg, forms = cv2.imencode(".jpg", bgr)[1], yuv_colours(bgr)
    forms += [packed(form, jpeg) for form in ("rgb8; jpeg compressed bgr8", "jpeg", "jpg", "")]
    for pattern in ("rggb", "bggr", "gbrg", "grbg"):
        mosaic = np.zeros(bgr.shape[:2], np.uint8)
        for (row, column), letter in zip(np.ndindex(2, 2), pattern, strict=True):
            mosaic[row::2, column::2] = bgr[row::2, column::2, "bgr".index(letter)]
        forms += [
            raw(f"bayer_{pattern}8", mosaic),
            raw(f"bayer_{pattern}16", mosaic.astype(np.uint16) * 257),
        ]
    return forms


def depth_forms(millimetres):
    metres = np.where(millimetres > 0, millimetres / 1000, np.nan).astype(np.float32)
    inverse = np.rint(np.nan_to_num(10100 / metres - 1009)).astype(np.uint16)
    junk, header = b"\xff" * 12, struct.pack("<iff", 0, 10100, -1009)
    png = cv2.imencode(".png", millimetres)[1]
    return [
        raw("16UC1", millimetres),
        raw("mono16", millimetres.astype(">u2"), padding=3),
        raw("32FC1", metres),
        raw("32FC1", np.nan_to_num(metres, nan=np.inf).astype(">f4")),
        packed("16UC1; compressedDepth", junk, png),
        packed("16UC1; compressedDepth png", junk, png),
        packed("16UC1; compressedDepth rvl", junk, rvl(millimetres)),
        packed("32FC1; compressedDepth png", header, cv2.imencode(".png", inverse)[1]),
        packed("32FC1; compressedDepth rvl", header, rvl(inverse)),
        packed("16UC1; png compressed", png),
    ]


def picture(topic, time, fields, *, stamp=None, frame="lens"):
    """A record: the topic, type, time of recording and fields of a message."""
    header = header_fields(time if stamp is None else stamp, frame)
    return topic, kind_of(fields), time, {"header": header} | fields


def calibration(topic, time, camera, *, frame="lens"):
    return topic, INFO, time, camera_info_fields(header_fields(time, frame), camera)


def link(time, parent, child, pose, *, stamp=None, topic="/tf"):
    return (
        topic,
        TF_TYPES[0],
        time,
        tf_fields(time if stamp is None else stamp, parent, child, pose),
    )


def _ros1_data(kind, fields):
    fields = {key.upper() if len(key) == 1 else key: value for key, value in fields.items()}
    return bytes(ROS1.serialize_ros1(bag_message(ROS1, kind, fields), kind))


def rosbag2(path, records, plugin=StoragePlugin.MCAP, compression=CompressionMode.NONE):
    writer, connections = Writer(path, version=8, storage_plugin=plugin), {}
    writer.set_compression(compression, CompressionFormat.ZSTD)
    with writer:
        for topic, kind, time, fields in sorted(records, key=lambda record: record[2]):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=TYPES)
            if not isinstance(fields, bytes):
                fields = TYPES.serialize_cdr(bag_message(TYPES, kind, fields), kind)
            writer.write(connections[topic], time, fields)
    return path


def ros1_bag(path, records):
    with rosbag1.Writer(path.with_suffix(".bag")) as writer:
        kinds = dict(record[:2] for record in records)
        connections = {t: writer.add_connection(t, k, typestore=ROS1) for t, k in kinds.items()}
        for topic, kind, time, fields in records:
            writer.write(connections[topic], time, _ros1_data(kind, fields))
    return path.with_suffix(".bag")


def plain_mcap(path, records, profile="ros2", **options):
    """As the format's own library writes it."""
    path, old = path.with_suffix(".mcap"), profile == "ros1"
    with path.open("wb") as file:
        writer, channels = mcap.writer.Writer(file, chunk_size=2000, **options), {}
        writer.start(profile)
        for topic, kind, time, fields in records:
            if topic not in channels:
                text = (ROS1 if old else TYPES).generate_msgdef(kind, 1 if old else 2)[0]
                name = kind.replace("/msg", "") if old else kind
                schema = writer.register_schema(name, f"{profile}msg", text.encode())
                channels[topic] = writer.register_channel(topic, "ros1" if old else "cdr", schema)
            if old:
                data = _ros1_data(kind, fields)
            else:
                data = bytes(TYPES.serialize_cdr(bag_message(TYPES, kind, fields), kind))
            writer.add_message(channels[topic], time, data, time)
        writer.finish()
    return path


def humble_db3(path, records):
    (file,) = rosbag2(path, records, StoragePlugin.SQLITE3).glob("*.db3")
    with closing(sqlite3.connect(file)) as database:
        database.executescript(
            "DROP TABLE message_definitions; UPDATE schema SET schema_version = 3;"
            "ALTER TABLE topics DROP COLUMN type_description_hash;"
        )
    return file


def split(path, records, *, metadata, **options):
    """Into eleven files, so that the tenth sorts before the second by its name."""
    path.mkdir()
    names = []
    for number, indices in enumerate(np.array_split(np.arange(len(records)), 11)):
        part = rosbag2(path / "part", [records[index] for index in indices], **options)
        (file,) = part.glob("part*")
        names.append(file.rename(path / file.name.replace("part", f"run_{number}")).name)
        shutil.rmtree(part)
    if metadata:
        text = f"rosbag2_bagfile_information:\n  relative_file_paths: {names}\n"
        (path / "metadata.yaml").write_text(text)
    return path


_SQLITE = {"plugin": StoragePlugin.SQLITE3}
FORMATS = {
    "mcap": rosbag2,
    "sqlite3": partial(rosbag2, **_SQLITE),
    "zstd chunks": partial(rosbag2, compression=CompressionMode.STORAGE),
    "zstd file": partial(rosbag2, compression=CompressionMode.FILE),
    "zstd messages": partial(rosbag2, compression=CompressionMode.MESSAGE, **_SQLITE),
    "folder named x.bag": lambda path, records: rosbag2(path.with_suffix(".bag"), records),
    "bare mcap": plain_mcap,
    "bare mcap with no chunks": partial(plain_mcap, use_chunking=False),
    "mcap with the ros1 profile": partial(plain_mcap, profile="ros1"),
    "bare Humble db3": humble_db3,
    "ROS 1": ros1_bag,
    "split": partial(split, metadata=True),
    "split, with no metadata": partial(split, metadata=False, **_SQLITE),
    "split zstd, with no metadata": partial(
        split, metadata=False, compression=CompressionMode.FILE
    ),
}
