"""The nodes as separate processes, over real DDS."""

import os
import subprocess

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger
from support import OCL, ocl, running
from tf2_msgs.msg import TFMessage

from ocl_ros import msg, srv
from ocl_ros.camera.recordings import open_recording
from ocl_ros.camera.topics import IMAGE
from ocl_ros.nodes.base import LATCHED, STATIC_TF
from ocl_ros.nodes.context import ContextNode
from ocl_ros.nodes.perception import PerceptionNode
from ocl_ros.nodes.scene_graph import SceneGraphNode
from ocl_ros.values.configs import CameraConfig
from ocl_ros.values.scene_file import read_scene
from ocl_ros.wire.bag_writer import BagWriter
from ocl_ros.wire.building import live_message
from ocl_ros.wire.common import header_fields
from ocl_ros.wire.sensors import image_fields

OUTPUTS = PerceptionNode.OUTPUTS | SceneGraphNode.OUTPUTS | ContextNode.OUTPUTS
TOPICS = {f"/ocl/{name}": kind for name, (kind, _) in OUTPUTS.items() if name[0] != "/"}
del TOPICS["/ocl/highlights"]  # which follows a question
del TOPICS["/ocl/vicinity"]  # which only a large map has
del TOPICS["/ocl/reconstruction"], TOPICS["/ocl/slot_reconstructions"]  # and a model of pixels


def primed(slots):
    return any(slot.raw.scores[0] != slot.primed.scores[0] for slot in slots.slots)


def set_parameter(client, name, value):
    parameters = [Parameter(name, value=value).to_parameter_msg()]
    return client.call(
        SetParameters, "/eye/perception/set_parameters", parameters=parameters
    ).results[0]


def test_a_bag_goes_round_the_whole_loop(client, tour_bag, home):
    for topic, kind in TOPICS.items():
        client.listen(kind, topic)
    client.listen(TFMessage, "/tf_static", STATIC_TF)
    client.listen(DiagnosticArray, "/diagnostics")
    heard = client.heard
    with running("up"):
        client.until(lambda: all(client.node.count_publishers(topic) for topic in TOPICS))
        with running("play", tour_bag, "--rate", 0.5) as player:
            client.until(lambda: player.poll() is not None)
        client.until(lambda: all(heard[topic] for topic in TOPICS))
        client.until(
            lambda: heard["/ocl/scene_class"][-1].header == heard["/ocl/scene_graph"][-1].header
        )

        # The first frame came before any world model; later ones were changed by it.
        slots = heard["/ocl/slots"]
        assert slots[0].slots
        assert not primed(slots[0])
        assert primed(slots[-1])
        assert len(heard["/ocl/world_model"][-1].objects) >= 8
        assert heard["/ocl/scene_class"][-1].label == "boardroom"
        assert {"near", "proximity", "mutual_visibility"} <= {
            r.name for r in heard["/ocl/relations"][-1].relations
        }
        with open_recording(tour_bag, CameraConfig()) as recording:
            stamps = {divmod(capture.stamp, 10**9) for capture in recording}
        assert {(m.header.stamp.sec, m.header.stamp.nanosec) for m in slots} <= stamps
        ids = heard["/ocl/slot_image"][-1]
        assert (ids.encoding, ids.width, ids.height) == ("16UC1", 640, 480)
        assert np.frombuffer(ids.data, np.uint16).max() > 3
        links = {
            (t.header.frame_id, t.child_frame_id) for m in heard["/tf_static"] for t in m.transforms
        }
        assert ("map", "ocl_view") in links
        statuses = {s.name: s for m in heard["/diagnostics"] for s in m.status}
        for name in ("perception", "scene_graph", "context"):
            figures = {value.key: value.value for value in statuses[f"/ocl/{name}"].values}
            assert figures.keys() >= {"rate", "age", "dropped", "device", "waiting_for"}
            assert figures["age"] != "unknown"
        clock = client.call(GetParameters, "/ocl/context/get_parameters", names=["use_sim_time"])
        assert clock.values[0].bool_value

        assert not client.call(srv.Save, "/ocl/save", name="../escape").success
        assert client.call(srv.Save, "/ocl/save", name="tour").success
        saved = read_scene(home / "scenes/tour.json")
        assert len(saved.of_kind("object")) == len(heard["/ocl/objects"][-1].detections) >= 8

        client.listen(msg.SceneClass, "ocl/scene_class", LATCHED)  # a latecomer
        assert client.until(lambda: heard["ocl/scene_class"])[0].label == "boardroom"
        assert client.call(Trigger, "/ocl/reset").success
        client.until(lambda: heard["/ocl/scene_class"][-1].label == "unknown")
        client.until(lambda: len(heard["/ocl/markers"][-1].markers) == 1)


def test_a_best_effort_webcam_that_starts_late_and_the_lifecycle(client, tour_bag):
    with open_recording(tour_bag, CameraConfig()) as recording:
        bgr = next(iter(recording))().bgr[::2, ::2]
    client.listen(msg.SlotArray, "/eye/slots")
    client.listen(DiagnosticArray, "/diagnostics")
    slots = client.heard["/eye/slots"]

    def reported(words):
        statuses = [s for m in client.heard["/diagnostics"] for s in m.status]
        return any(s.name == "/eye/perception" and words in s.message for s in statuses)

    def publish():
        header = header_fields(client.node.get_clock().now().nanoseconds, "webcam")
        camera.publish(live_message(Image, image_fields(header, bgr)))

    with running("up", "namespace:=eye", "preset:=fast"):
        client.until(lambda: reported("no image topic at all"))
        camera = client.node.create_publisher(Image, "/image_raw", qos_profile_sensor_data)
        client.node.create_timer(0.1, publish)
        client.until(lambda: slots and primed(slots[-1]))
        client.until(lambda: reported("no calibration for /image_raw"))

        assert "takes 0 to 1" in set_parameter(client, "min_score", 7).reason
        assert "before configuring" in set_parameter(client, "preset", "accurate").reason
        assert set_parameter(client, "priming", False).successful
        client.until(lambda: not primed(slots[-1]))

        for step in ("DEACTIVATE", "CLEANUP", "CONFIGURE", "ACTIVATE"):
            transition = Transition(id=getattr(Transition, f"TRANSITION_{step}"))
            assert client.call(
                ChangeState, "/eye/perception/change_state", transition=transition
            ).success
            if step == "CLEANUP":
                client.until(lambda: not client.node.count_publishers("/eye/slots"))
                slots.clear()
        assert client.until(lambda: slots)[0].slots


def test_the_player_publishes_nothing_that_could_move_a_robot(client, tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        bag.write("/cmd_vel", "geometry_msgs/msg/Twist", 1, {"linear": {"x": 1.0}})
        bag.write(
            "/image",
            IMAGE,
            2,
            image_fields(header_fields(2, "lens"), np.zeros((2, 2, 3), np.uint8)),
        )
    client.listen(Image, "/image")
    with running("play", tmp_path / "bag", "--loop"):
        client.until(lambda: len(client.heard["/image"]) > 1)
        topics = {
            name for name, _ in client.node.get_publisher_names_and_types_by_node("ocl_player", "/")
        }
    assert topics == {"/image", "/clock", "/rosout", "/parameter_events"}


def test_a_node_never_downloads(tmp_path):
    command = [OCL[0], "-m", "ocl_ros.nodes.spin", "perception"]
    environment = os.environ | {"OCL_CACHE": str(tmp_path)}
    result = subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=60, check=False
    )
    assert result.returncode == 1
    assert "run `ocl fetch`" in result.stderr
    assert not any(tmp_path.iterdir())


@pytest.mark.usefixtures("model")
def test_a_bad_parameter_stops_all_three():
    result = ocl("up", "rate:=900", timeout=60)
    assert result.returncode == 1
    assert "rate is 900.0, but takes 0.1 to 30" in result.stderr
