"""Which topics are the camera's, judged by each one's first message."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ocl_ros.camera.depth import DEPTH_ENCODINGS, is_compressed_depth
from ocl_ros.camera.headers import frame_of
from ocl_ros.camera.images import encoding_of, is_compressed
from ocl_ros.camera.pictures import read_header
from ocl_ros.values.configs import DRIVERS, NONE, CameraConfig
from ocl_ros.values.errors import InputError

IMAGE, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
INFO = "sensor_msgs/msg/CameraInfo"
CAMERA_TYPES = (IMAGE, COMPRESSED, INFO)
TF_TYPES = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
_OUR_IMAGES = ("/overlay", "/slot_image", "/reconstruction", "/slot_reconstructions")
_CONTENT = re.compile(r"depth|(?<![a-z])ir(?![a-z])|infra|confidence|disparity|thermal")
_DRIVER_COLOURS = tuple(topic for colours, _ in DRIVERS.values() for topic in colours)
_DRIVER_DEPTHS = tuple(topic for _, depths in DRIVERS.values() for topic in depths)


@dataclass(frozen=True)
class CameraTopics:
    """An empty name means that there is no such topic."""

    colour: str
    depth: str = ""
    info: str = ""
    depth_info: str = ""
    # What else there is, for telling the user.
    others: tuple[str, ...] = field(default=(), compare=False)
    calibrations: tuple[str, ...] = field(default=(), compare=False)
    missing: str = field(default="", compare=False)  # what the preset promised, in words

    def __contains__(self, topic: str) -> bool:
        return topic in (self.colour, self.depth, self.info, self.depth_info)

    def describe(self, option: str) -> str:
        """`option` is how the user names another camera."""
        chosen = (
            f"colour {self.colour}, depth {self.depth or NONE}, calibration {self.info or NONE}"
        )
        return chosen + (f"; {option} can choose {', '.join(self.others)}" if self.others else "")


def could_be_camera(topic: str, message_type: str) -> bool:
    ours = any(name + "/" in topic + "/" for name in _OUR_IMAGES)
    return message_type in CAMERA_TYPES and not ours


def is_static(tf_topic: str) -> bool:
    return tf_topic.endswith("tf_static")


def tf_topics_of(colour: str, tf_topics: Collection[str]) -> list[str]:
    """Robots in namespaces of their own use the same frame names, so the others' TF is left out."""
    spaces = {topic: topic.rpartition("/")[0] for topic in tf_topics}
    own = {space for space in spaces.values() if space and colour.startswith(space + "/")}
    return [topic for topic, space in spaces.items() if not own or not space or space in own]


def choose_topics(
    first: Mapping[str, Any], config: CameraConfig, namespace: str = "/"
) -> CameraTopics:
    """A camera inside `namespace` comes before any other."""
    infos = sorted(t for t, message in first.items() if hasattr(message, "distortion_model"))
    images = sorted(topic for topic in first if topic not in infos)
    depths = [topic for topic in images if _is_depth(topic, first[topic])]
    driver_colours, driver_depths = DRIVERS.get(config.camera, ((), _DRIVER_DEPTHS))

    def named(topics: Iterable[str], among: list[str], what: str) -> str:
        """The first of the topics that exists, or its compressed form."""
        for topic in topics:
            forms = [n for n in among if topic.strip("/") in _names(n, first[n])]
            if forms:
                return min(forms, key=lambda name: (_is_lossy_depth(name, first[name]), len(name)))
        raise InputError(f"no {what} on {' or '.join(topics)}; {_listing(first)}")

    def beside(topic: str, among: list[str]) -> list[str]:
        """Those of the same camera first: by frame, then by name."""
        return sorted(
            among,
            key=lambda other: (
                frame_of(first[other]) != frame_of(first[topic]),
                -len(posixpath.commonpath(["/" + other, "/" + topic]).rstrip("/").split("/")),
                _is_lossy_depth(other, first[other]),
                not other.startswith(driver_depths),
                len(other),
            ),
        )

    def calibration(image: str) -> str:
        return next((t for t in beside(image, infos) if _describes(t, image, first)), "")

    def rank(topic: str) -> tuple[bool | str, ...]:
        return (
            not topic.startswith(namespace.rstrip("/") + "/") and namespace != "/",
            _is_grey(first[topic]),
            _content(topic) == "depth",
            not calibration(topic),
            not topic.startswith(_DRIVER_COLOURS),
            not any(word in topic.lower() for word in ("color", "rgb")),
            is_compressed(first[topic]),
            topic,
        )

    colours = sorted(set(images) - set(depths), key=rank)
    if config.color_topic or driver_colours:
        wanted = [config.color_topic] if config.color_topic else driver_colours
        colour = named(wanted, images, "colour images")
    elif colours:
        colour = colours[0]
    else:
        raise InputError(f"no colour images; {_listing(first)}")
    others = tuple(
        t for t in colours if _names(t, first[t]).isdisjoint(_names(colour, first[colour]))
    )
    depth = missing = ""
    if config.depth_topic not in ("", NONE):
        depth = named([config.depth_topic], images, "depth images")
    elif not config.depth_topic and driver_depths:
        # Where another camera is nearer to it by name, it is that one's.
        rivals = [t for t in others if frame_of(first[t]) == frame_of(first[colour])]
        own = [t for t in depths if t != colour and not _is_nearer(t, rivals, colour)]
        depth = next(iter(beside(colour, own)), "")
        if not depth and driver_colours:
            missing = f"no depth on {' or '.join(driver_depths)}; {_listing(first)}"
    info = (
        named([config.info_topic], infos, "calibration")
        if config.info_topic
        else calibration(colour)
    )
    depth_info = calibration(depth) if depth else ""
    return CameraTopics(
        colour, depth, info, "" if depth_info == info else depth_info, others, tuple(infos), missing
    )


def _names(topic: str, message: Any) -> set[str]:
    """Its own, and that of the raw topic that it is a compressed form of."""
    base, _, transport = topic.strip("/").rpartition("/")
    compressed = is_compressed(message) and transport.startswith("compressed")
    return {topic.strip("/"), base} if compressed else {topic.strip("/")}


def _is_nearer(topic: str, rivals: Iterable[str], than: str) -> bool:
    def shared(other: str) -> int:
        return len(posixpath.commonpath(["/" + other, "/" + topic]))

    return any(shared(rival) > shared(than) for rival in rivals)


def _content(topic: str) -> str:
    """What its name says it shows. In `/depth_camera/ir/image`, the last word counts."""
    words = _CONTENT.findall(topic.lower())
    return words[-1] if words else ""


def _is_depth(topic: str, message: Any) -> bool:
    encoding, content = encoding_of(message), _content(topic)
    if content not in ("", "depth"):
        return False
    if is_compressed_depth(message):
        return True
    if encoding in ("mono16", "png", "") or (is_compressed(message) and content):
        return (content == "depth" or topic.startswith(_DRIVER_DEPTHS)) and _is_grey(message)
    return encoding in DEPTH_ENCODINGS


def _is_lossy_depth(topic: str, message: Any) -> bool:
    return is_compressed(message) and "jp" in message.format.lower() and _is_depth(topic, message)


def _is_grey(message: Any) -> bool:
    encoding = encoding_of(message)
    if is_compressed(message) and not encoding.startswith("bayer"):
        with suppress(InputError):
            return read_header(message.data)[1]
    return encoding.startswith(("mono", "8uc1", *DEPTH_ENCODINGS))


def _describes(info: str, image: str, first: Mapping[str, Any]) -> bool:
    """Another camera's calibration would give wrong positions, so a likeness is not enough."""
    frame, folder = frame_of(first[info]), info.rpartition("/")[0]
    if frame and frame == frame_of(first[image]):
        return True
    if not frame and folder.endswith("/info"):  # as librealsense records it
        folder = folder.removesuffix("/info")
    unframed = not frame or not frame_of(first[image])
    beside = any(
        name.rpartition("/")[0] == folder.strip("/") for name in _names(image, first[image])
    )
    return beside or (unframed and bool(folder) and image.startswith(folder + "/"))


def _listing(first: Mapping[str, Any]) -> str:
    return (
        f"there are only {', '.join(sorted(first))}" if first else "there is no image topic at all"
    )
