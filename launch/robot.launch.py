"""The three nodes, or some of them, on a live camera."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription

CONFIG = Path(__file__).parents[1] / "config"
NODES = ("perception", "scene_graph", "context")
CAMERAS = ("auto", "realsense", "zed", "oak", "orbbec", "usb_cam")
# Those of perception's parameters that are arguments too.
SETTINGS = ("camera", "color_topic", "device", "preset", "model", "max_rate", "threads")
NUMBERS = {"max_rate": float, "threads": int}
SWITCH = ("true", "false")
TOPICS = ("markers", "highlights", "overlay")  # those in the RViz layout


def start(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    namespace, clock = (
        "/" + given["namespace"].strip("/"),
        {"use_sim_time": given["use_sim_time"] == "true"},
    )
    chosen = set(given["nodes"].replace(",", " ").split())
    if not chosen or chosen - set(NODES):
        raise ValueError(f"nodes is {given['nodes']!r}, but takes any of {','.join(NODES)}")
    params_file = Path(given["params_file"]).expanduser()
    if not params_file.is_file():  # launch_ros would warn, and go on with the defaults
        raise ValueError(f"params_file {params_file} does not exist")
    # An argument left empty must not override the parameter file.
    camera = {name: NUMBERS.get(name, str)(given[name]) for name in SETTINGS if given[name]}
    own = {"perception": camera}
    if given["autosave"]:
        own["scene_graph"] = {"autosave": float(given["autosave"])}
    actions = [
        Node(
            package="ocl_ros",
            executable=name,
            name=name,
            namespace=namespace,
            parameters=[params_file, clock | own.get(name, {})],
            respawn=given["respawn"] == "true",
            respawn_delay=2.0,
            output="screen",
        )
        for name in NODES
        if name in chosen
    ]
    if given["rviz"] == "true":
        view = f"{namespace}/view".strip("/").replace("/", "_")
        rviz = Node(
            package="rviz2",
            executable="rviz2",
            arguments=["-d", str(CONFIG / "ocl.rviz"), "-f", view],
            remappings=[(f"/ocl/{topic}", f"{namespace.rstrip('/')}/{topic}") for topic in TOPICS],
            parameters=[clock],
        )
        actions.append(rviz)
    return actions


def generate_launch_description() -> LaunchDescription:
    def argument(
        name: str, default: str, about: str, choices: tuple[str, ...] | None = None
    ) -> DeclareLaunchArgument:
        return DeclareLaunchArgument(
            name, default_value=default, description=about, choices=choices
        )

    return LaunchDescription(
        [
            argument(
                "camera", "", "Whose default topics to use; auto if not given.", ("", *CAMERAS)
            ),
            argument("color_topic", "", "The colour images, where there are several cameras."),
            argument("autosave", "", "Seconds between autosaves; 0 neither saves nor restores."),
            argument("nodes", ",".join(NODES), "Which to start, with commas between."),
            argument("max_rate", "", "The most frames a second."),
            argument("threads", "", "The most cores that perception keeps busy."),
            argument("device", "", "auto, cpu or cuda."),
            argument("preset", "", "fast, default or accurate."),
            argument("model", "", "A file from `ocl train`."),
            argument("rviz", "false", "Open RViz.", SWITCH),
            argument("namespace", "/ocl", "Of the nodes and their topics."),
            argument("params_file", str(CONFIG / "params.yaml"), "The nodes' parameters."),
            argument("respawn", "false", "Start a node again if it dies.", SWITCH),
            argument("use_sim_time", "false", "Follow /clock.", SWITCH),
            OpaqueFunction(function=start),
        ]
    )
