"""The message types that a bag of ours can hold, from their .msg files and without ROS."""

from __future__ import annotations

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from ocl_ros.values.folders import PACKAGE

_FOLDERS = {"ocl_ros": "msg", "vision_msgs": "compat/vision_msgs/msg"}


def message_types() -> Typestore:
    # An install copies the folders into the package; an editable one runs in the source tree.
    root = PACKAGE / "definitions" if (PACKAGE / "definitions").exists() else PACKAGE.parent
    types = get_typestore(Stores.ROS2_JAZZY)
    for package, folder in _FOLDERS.items():
        for file in (root / folder).glob("*.msg"):
            types.register(
                get_types_from_msg(file.read_text("utf-8"), f"{package}/msg/{file.stem}")
            )
    return types
