"""What users can set. This imports nothing heavy, so that `ocl --help` is quick."""

from __future__ import annotations

from dataclasses import dataclass

from ocl_ros.values.settings import Settings, setting

# Patches that the backbone sees; for a 4:3 camera, 18 x 13, 24 x 18 and 32 x 24.
PRESETS = {"fast": 234, "default": 432, "accurate": 768}
# Each driver's colour topics, then its depth topics, best first.
DRIVERS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "realsense": (
        ("/camera/camera/color/image_raw",),
        (
            "/camera/camera/aligned_depth_to_color/image_raw",
            "/camera/camera/depth/image_rect_raw",
        ),
    ),
    "zed": (
        ("/zed/zed_node/rgb/color/rect/image", "/zed/zed_node/rgb/image_rect_color"),
        ("/zed/zed_node/depth/depth_registered",),
    ),
    "oak": (("/oak/rgb/image_raw",), ("/oak/stereo/image_raw",)),
    "orbbec": (("/camera/color/image_raw",), ("/camera/depth/image_raw",)),
    "usb_cam": (("/image_raw", "/image_compressed"), ()),
}
NONE = "none"
ARCHITECTURES = ("slot_attention", "monet", "genesis", "space")  # that learn without labels
METHODS = ("concepts", "parts", "mean")  # of recognising taught objects


@dataclass(frozen=True)
class CameraConfig(Settings):
    camera: str = setting("auto", "Whose default topics to use.", choices=("auto", *DRIVERS))
    color_topic: str = setting("", "The colour images. Empty finds them.")
    depth_topic: str = setting("", "The depth images. Empty finds them; `none` uses no depth.")
    info_topic: str = setting("", "The colour camera's calibration. Empty finds it.")
    world_frame: str = setting(
        "", "The fixed frame, z up. Empty takes map, world or odom; `none` uses no poses."
    )
    camera_axes: str = setting(
        "auto",
        "Of the images' frame. auto takes it as optical, unless TF has an optical frame under it.",
        choices=("auto", "optical", "x_forward"),
    )
    detector_topic: str = setting("", "Your own detector's Detection2DArray, to seed slots from.")


@dataclass(frozen=True)
class PerceptionConfig(Settings):
    device: str = setting("auto", "Where the network runs.", choices=("auto", "cpu", "cuda"))
    preset: str = setting("default", "Speed against accuracy.", choices=tuple(PRESETS))
    model: str = setting("", "A file from `ocl train`. Empty uses the shipped head.")
    threads: int = setting(
        0, "The most cores to keep busy. 0 gives the network up to four.", within=(0, 256)
    )
    min_score: float = setting(0.3, "The least score of a new slot.", within=(0, 1), live=True)
    priming: bool = setting(True, "Let the world model's expectations in.", live=True)
    closer_looks: float = setting(
        0.1, "The most frames, as a share, that get a closer look.", within=(0, 1), live=True
    )
    max_rate: float = setting(
        0.0, "The most live frames a second. 0 sets no limit.", within=(0, 1000), live=True
    )
    teaching: str = setting("parts", "How taught objects are recognised.", choices=(*METHODS, NONE))


@dataclass(frozen=True)
class GraphConfig(Settings):
    rate: float = setting(2.0, "Scene graphs a second, in the data's time.", within=(0.1, 30))
    min_confidence: float = setting(
        0.3, "An object's least mean score, over the frames that could show it.", within=(0, 1)
    )
    folder: str = setting("", "Where maps are saved and loaded. Empty is OCL_HOME/scenes.")
    autosave: float = setting(
        10.0, "Seconds between autosaves. 0 neither saves nor restores.", within=(0, 86400)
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
