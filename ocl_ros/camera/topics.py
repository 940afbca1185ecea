"""Which topics are the camera's, judged by each one's first message."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from typing import Any

from ocl_ros.camera.depth import DEPTH_ENCODINGS
from ocl_ros.camera.headers import frame_of
from ocl_ros.camera.images import encoding_of, is_compressed
from ocl_ros.values.configs import DRIVERS, NONE, CameraConfig
from ocl_ros.values.errors import InputError

IMAGE, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
INFO = "sensor_msgs/msg/CameraInfo"
CAMERA_TYPES = (IMAGE, COMPRESSED, INFO)
TF_TYPES = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
_OUR_IMAGES = ("/overlay", "/slot_image")
_NOT_DEPTH = ("/ir", "infra", "confidence", "disparity", "thermal")


@dataclass(frozen=True)
class CameraTopics:
    """An empty name means that there is no such topic."""

    colour: str
    depth: str = ""
    info: str = ""
    depth_info: str = ""

    def __contains__(self, topic: str) -> bool:
        return topic in astuple(self)

    def __str__(self) -> str:
        return f"colour {self.colour}, depth {self.depth or NONE}, calibration {self.info or NONE}"


def could_be_camera(topic: str, message_type: str) -> bool:
    ours = any(name + "/" in topic + "/" for name in _OUR_IMAGES)
    return message_type in CAMERA_TYPES and not ours


def is_static(tf_topic: str) -> bool:
    return tf_topic.endswith("tf_static")


def choose_topics(first: Mapping[str, Any], config: CameraConfig) -> CameraTopics:
    infos = [topic for topic, message in first.items() if hasattr(message, "distortion_model")]
    images = [topic for topic in first if topic not in infos]
    depths = [topic for topic in images if _is_depth(topic, first[topic])]
    colours = sorted(set(images) - set(depths), key=lambda t: _colour_rank(t, first[t]))
    driver_colour, *driver_depths = DRIVERS.get(config.camera, ("",))

    def named(topic: str, among: list[str], what: str) -> str:
        """The topic, or its compressed form."""
        full = "/" + topic.lstrip("/")
        for name in sorted(among):
            if full in (name, name.rpartition("/")[0]) or name == topic:
                return name
        raise InputError(f"no {what} on {topic}; {_listing(first)}")

    def beside(topic: str, among: list[str]) -> list[str]:
        """Those of the same camera first: by frame, then by name."""
        return sorted(
            among,
            key=lambda other: (
                frame_of(first[other]) != frame_of(first[topic]),
                not other.startswith(tuple(driver_depths)),
                -len(posixpath.commonpath(["/" + other, "/" + topic])),
                len(other),
            ),
        )

    if config.color_topic or driver_colour:
        colour = named(config.color_topic or driver_colour, images, "colour images")
    elif colours:
        colour = colours[0]
    else:
        raise InputError(f"no colour images; {_listing(first)}")
    depth = info = depth_info = ""
    if config.depth_topic not in ("", NONE):
        depth = named(config.depth_topic, images, "depth images")
    elif not config.depth_topic:
        depth = next((t for t in beside(colour, depths) if t != colour), "")
    if config.info_topic:
        info = named(config.info_topic, infos, "calibration")
    else:
        info = next((t for t in beside(colour, infos) if _describes(t, colour, first)), "")
    if depth and frame_of(first[depth]) != frame_of(first[colour]):
        depth_info = next((t for t in beside(depth, infos) if _describes(t, depth, first)), "")
    return CameraTopics(colour, depth, info, depth_info)


def _is_depth(topic: str, message: Any) -> bool:
    if is_compressed(message) and "compresseddepth" in message.format.lower():
        return True
    encoding = encoding_of(message)
    if any(word in topic.lower() for word in _NOT_DEPTH) and "depth" not in topic.lower():
        return False
    return (
        "depth" in topic.lower() if encoding in ("mono16", "png") else encoding in DEPTH_ENCODINGS
    )


def _colour_rank(topic: str, message: Any) -> tuple[bool, bool, bool, bool, str]:
    grey = encoding_of(message).startswith(("mono", "8uc1", *DEPTH_ENCODINGS))
    named = any(word in topic.lower() for word in ("color", "rgb"))
    return grey, "depth" in topic.lower(), not named, is_compressed(message), topic


def _describes(info: str, image: str, first: Mapping[str, Any]) -> bool:
    """Another camera's calibration would give wrong positions, so a likeness is not enough."""
    frame = frame_of(first[info])
    return frame == frame_of(first[image]) != "" or image.startswith(info.rpartition("/")[0] + "/")


def _listing(first: Mapping[str, Any]) -> str:
    return (
        f"there are only {', '.join(sorted(first))}" if first else "there is no image topic at all"
    )
