"""What users can set. This imports nothing heavy, so that `ocl --help` is quick."""

from __future__ import annotations

from dataclasses import dataclass

from ocl_ros.values.settings import Settings, setting

# Patches that the backbone sees; for a 4:3 camera, 18 x 13, 24 x 18 and 32 x 24.
PRESETS = {"fast": 234, "default": 432, "accurate": 768}
# Each driver's colour topic by default, then its depth topics, best first.
DRIVERS = {
    "realsense": (
        "/camera/camera/color/image_raw",
        "/camera/camera/aligned_depth_to_color/image_raw",
        "/camera/camera/depth/image_rect_raw",
    ),
    "zed": ("/zed/zed_node/rgb/color/rect/image", "/zed/zed_node/depth/depth_registered"),
    "oak": ("/oak/rgb/image_raw", "/oak/stereo/image_raw"),
    "orbbec": ("/camera/color/image_raw", "/camera/depth/image_raw"),
    "usb_cam": ("/image_raw",),
}
NONE = "none"


@dataclass(frozen=True)
class CameraConfig(Settings):
    camera: str = setting("auto", "Whose default topics to use.", choices=("auto", *DRIVERS))
    color_topic: str = setting("", "The colour images. Empty finds them.")
    depth_topic: str = setting("", "The depth images. Empty finds them; `none` uses no depth.")
    info_topic: str = setting("", "The colour camera's calibration. Empty finds it.")
    world_frame: str = setting(
        "", "The fixed frame, z up. Empty takes map, world or odom; `none` uses no poses."
    )


@dataclass(frozen=True)
class PerceptionConfig(Settings):
    device: str = setting("auto", "Where the network runs.", choices=("auto", "cpu", "cuda"))
    preset: str = setting("default", "Speed against accuracy.", choices=tuple(PRESETS))
    model: str = setting("", "A file of head weights. Empty uses the shipped one.")
    threads: int = setting(0, "Cores for the network. 0 takes up to four.", within=(0, 256))
    min_score: float = setting(0.3, "The least score of a new slot.", within=(0, 1), live=True)
    priming: bool = setting(True, "Let the world model's expectations in.", live=True)
    closer_looks: float = setting(
        0.15, "The most frames, as a share, that get a closer look.", within=(0, 1), live=True
    )


@dataclass(frozen=True)
class GraphConfig(Settings):
    rate: float = setting(2.0, "Scene graphs a second, in the data's time.", within=(0.1, 30))
    min_confidence: float = setting(
        0.3, "An object's least mean score, over the frames that could show it.", within=(0, 1)
    )


@dataclass(frozen=True)
class ContextConfig(Settings):
    memory: str = setting("", "A file of remembered rooms. Empty uses the shipped one.")
    expiry: float = setting(3.0, "Seconds for which an expectation holds.", within=(0.1, 600))
    productions: str = setting("", "A YAML file of your own pyactr productions.")
    noise: float = setting(0.0, "ACT-R's activation noise, s.", within=(0, 2))


NODE_CONFIGS: dict[str, tuple[type[Settings], ...]] = {
    "perception": (CameraConfig, PerceptionConfig),
    "scene_graph": (GraphConfig,),
    "context": (ContextConfig,),
}
