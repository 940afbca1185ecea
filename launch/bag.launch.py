"""The three nodes on a bag, of which only the camera and TF are played.

It takes the arguments of robot.launch.py too.
"""

import os
from pathlib import Path

from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    IncludeLaunchDescription,
    OpaqueFunction,
    SetEnvironmentVariable,
    Shutdown,
)
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.substitutions import ExecutableInPackage

from launch import Action, LaunchContext, LaunchDescription

SWITCH = ("true", "false")


def confine(context: LaunchContext) -> list[Action]:
    """A recorded /tf or /clock must not reach a robot on the same network."""
    if context.launch_configurations["network"] == "true":
        return []
    if os.environ.get("ROS_DISTRO") == "humble":
        return [SetEnvironmentVariable("ROS_LOCALHOST_ONLY", "1")]
    return [
        SetEnvironmentVariable("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST"),
        SetEnvironmentVariable("ROS_STATIC_PEERS", ""),
    ]


def play(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    command = [ExecutableInPackage("ocl", "ocl_ros"), "play", str(Path(given["bag"]).expanduser())]
    command += ["--rate", given["rate"], "--start", given["start"]]
    command += [f"--{switch}" for switch in ("loop", "network") if given[switch] == "true"]
    # After a whole bag the nodes stay up, for a look at the map.
    return [
        ExecuteProcess(
            cmd=command,
            output="screen",
            on_exit=lambda event, _: (
                [Shutdown(reason="the bag could not be played")] if event.returncode else []
            ),
        )
    ]


def generate_launch_description() -> LaunchDescription:
    robot = PythonLaunchDescriptionSource(str(Path(__file__).with_name("robot.launch.py")))
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="A ROS 1 or ROS 2 bag."),
            DeclareLaunchArgument("rate", default_value="1.0", description="Times real speed."),
            DeclareLaunchArgument("start", default_value="0.0", description="Seconds to skip."),
            DeclareLaunchArgument(
                "loop",
                default_value="false",
                description="Play it again and again.",
                choices=SWITCH,
            ),
            DeclareLaunchArgument(
                "network",
                default_value="false",
                description="Publish beyond this machine.",
                choices=SWITCH,
            ),
            DeclareLaunchArgument(
                "autosave", default_value="0", description="A bag leaves the robot's own map alone."
            ),
            OpaqueFunction(function=confine),
            IncludeLaunchDescription(robot, launch_arguments=[("use_sim_time", "true")]),
            OpaqueFunction(function=play),
        ]
    )
