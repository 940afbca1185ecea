"""One perception node, over real DDS, meets one kind of camera after another."""

import itertools
import signal
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from bagging import (
    calibration,
    depth_forms,
    link,
    lossless_colours,
    lossy_colours,
    packed,
    picture,
    raw,
    rosbag2,
)
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image
from support import OCL, SMALL, found
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2DArray

from ocl_ros import msg
from ocl_ros.camera.headers import stamp_of
from ocl_ros.camera.images import decode_colour
from ocl_ros.nodes.base import LATCHED, STATIC_TF
from ocl_ros.nodes.live_camera import MESSAGE_CLASSES
from ocl_ros.values.frame import SECOND
from ocl_ros.values.geometry import OPTICAL
from ocl_ros.wire.building import live_message
from ocl_ros.wire.common import time_fields

RED = np.full((24, 32, 3), (0, 0, 200), np.uint8)
MILLIMETRES = np.full((12, 16), 2000, np.uint16)
COLOUR, DEPTH = raw("bgr8", RED), raw("16UC1", MILLIMETRES)


@contextmanager
def started(command, tmp_path, stop=(signal.SIGTERM,)):
    """Yields the process, with its `log`, and checks that it ends cleanly."""
    log = tmp_path / f"{len(list(tmp_path.glob('*.log')))}.log"
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
        process.log = log.read_text
        try:
            yield process
        finally:
            for number in stop:
                process.send_signal(number)
            process.wait(30)
            print(log.read_text())
    assert process.returncode == 0
    assert "Traceback" not in log.read_text()


def perception(namespace, *settings):
    command = [sys.executable, "-m", "ocl_ros.nodes.spin", "perception", "--ros-args"]
    command += ["-r", f"__ns:={namespace}"]
    return command + [word for s in ("preset:=fast", *settings) for word in ("-p", s)]


class Camera:
    """A driver, and a listener to the perception node in its namespace."""

    def __init__(self, client, namespace, qos=10):
        self.client, self.namespace, self.qos, self.publishers = client, namespace, qos, {}
        self.stamps, self.sent = itertools.count(100 * SECOND, SECOND // 10), set()
        client.listen(msg.SlotArray, f"{namespace}/slots")
        client.listen(DiagnosticArray, "/diagnostics")
        self.slots = client.heard[f"{namespace}/slots"]

    def publish(self, *records):
        for topic, kind, _, fields in records:
            kind = MESSAGE_CLASSES.get(kind, TFMessage)
            if topic not in self.publishers:
                qos = {"/tf": 100, "/tf_static": STATIC_TF}.get(topic, self.qos)
                self.publishers[topic] = self.client.node.create_publisher(kind, topic, qos)
            self.publishers[topic].publish(live_message(kind, fields))

    def unplug(self):
        while self.publishers:
            self.client.node.destroy_publisher(self.publishers.popitem()[1])

    def shot(self, colour=COLOUR, depth=DEPTH, *, stamp=None, lead=0):
        """The records of a camera that is at x = its stamp, in seconds."""
        stamp, base = next(self.stamps) if stamp is None else stamp, self.namespace
        pose = OPTICAL.copy()
        pose[0, 3] = stamp / SECOND
        self.sent.add(stamp)
        return [
            calibration(f"{base}/color/camera_info", stamp, SMALL),
            picture(f"{base}/color/image" + "/compressed" * ("format" in colour), stamp, colour),
            picture(
                f"{base}/depth/image" + "/compressed" * ("format" in depth), stamp + lead, depth
            ),
            link(stamp, "odom", "lens", pose),
        ]

    def stream(self, shot, condition, period=0.1):
        timer = self.client.node.create_timer(period, lambda: self.publish(*shot()))
        try:
            return self.client.until(condition)
        finally:
            self.client.node.destroy_timer(timer)

    def result(self, shot):
        """Streams until one of these very frames has come back in 3D."""
        self.sent.clear()
        self.slots.clear()
        return self.stream(
            shot,
            lambda: next(
                (s for s in self.slots if stamp_of(s) in self.sent and s.fixed and s.coarse_depth),
                None,
            ),
            0.04,
        )

    @property
    def statuses(self):
        reports = self.client.heard["/diagnostics"]
        return [s for m in reports for s in m.status if s.name == f"{self.namespace}/perception"]

    def says(self, words):
        return bool(self.statuses) and words in self.statuses[-1].message

    def figure(self, key):
        return {v.key: v.value for v in self.statuses[-1].values}[key] if self.statuses else "0"


def test_every_form_of_pixels_and_depth_and_what_is_broken_or_missing(client, tmp_path):
    camera = Camera(client, "/a")
    client.listen(Image, "/a/overlay")
    overlays = client.heard["/a/overlay"]
    with started(perception("/a", "threads:=1"), tmp_path, [signal.SIGINT] * 2) as node:
        camera.stream(lambda: camera.shot()[1:3], lambda: camera.says("no CameraInfo topic at all"))
        assert camera.says("no TF from lens to map or world or odom")

        colours, depths = [*lossless_colours(RED), *lossy_colours(RED)], depth_forms(MILLIMETRES)
        for compressed in (False, True):
            forms = [
                [f for f in forms if ("format" in f) == compressed] for forms in (colours, depths)
            ]
            for colour, depth in zip(forms[0], itertools.cycle(forms[1])):
                slots = camera.result(lambda c=colour, d=depth: camera.shot(c, d))
                assert np.allclose(slots.coarse_depth, 2, atol=0.002)
                client.until(lambda s=slots: overlays and stamp_of(overlays[-1]) >= stamp_of(s))
                assert np.abs(decode_colour(overlays[-1]) - RED.astype(int)).mean() < 8
            if not compressed:  # the driver comes back at once with compressed topics, then goes
                camera.unplug()
                camera.result(lambda: camera.shot(colours[-9], depths[-1]))
                camera.unplug()
                client.until(
                    lambda: camera.says("/a/color/image/compressed, which has no publisher")
                )
                assert camera.statuses[-1].level == DiagnosticStatus.STALE

        broken = packed("jpeg", b"\xff\xd8 no")
        camera.stream(lambda: camera.shot(broken, depth), lambda: camera.says("is broken"))
        assert int(camera.figure("skipped")) > 0
        assert camera.result(lambda: camera.shot(colour, depth)).frame == "odom"
        assert node.log().count("no CameraInfo topic at all") == 1
        assert (
            "colour /a/color/image, depth /a/depth/image, calibration /a/color/camera" in node.log()
        )


def test_clocks_rates_and_requests_with_a_neighbour_in_another_namespace(client, tmp_path):
    camera, neighbour = Camera(client, "/b", qos_profile_sensor_data), Camera(client, "/c")
    neighbour.publish(picture("/c/color/image", 1, COLOUR, frame="other"))
    client.node.create_timer(
        0.2, lambda: neighbour.publish(picture("/c/color/image", 1, COLOUR, frame="other"))
    )
    with (
        started(perception("/b", "use_sim_time:=true"), tmp_path) as node,
        started([*OCL, "up", "nodes:=perception", "namespace:=c", "preset:=fast"], tmp_path),
    ):
        client.until(lambda: neighbour.slots)
        assert ("context", "/c") not in client.node.get_node_names_and_namespaces()

        late = [camera.shot().pop()]

        def with_late_tf():
            *records, transform = camera.shot()
            late.append(transform)
            return *records, late.pop(0)

        slots = camera.result(with_late_tf)
        assert slots.camera_pose.position.x == pytest.approx(stamp_of(slots) / SECOND)
        assert {s.header.frame_id for s in neighbour.slots} == {"other"}

        camera.stamps = itertools.count(20 * SECOND, SECOND // 10)  # a loop, under a fast /clock
        clock = client.node.create_publisher(Clock, "/clock", 10)
        tick = live_message(Clock, {"clock": time_fields(30 * SECOND)})
        ticking = client.node.create_timer(0.001, lambda: clock.publish(tick))
        slots = camera.result(camera.shot)
        assert slots.camera_pose.position.x == pytest.approx(stamp_of(slots) / SECOND)
        client.until(lambda: stamp_of(client.heard["/diagnostics"][-1]) == 30 * SECOND)
        client.node.destroy_timer(ticking)

        # From here on /clock is paused.
        camera.stream(
            lambda: camera.shot(lead=50 * SECOND), lambda: camera.says("s ahead of the colour")
        )
        assert camera.result(lambda: camera.shot(lead=50 * SECOND))
        camera.stream(lambda: camera.shot(stamp=0), lambda: camera.says("has no stamps"))
        camera.slots.clear()
        camera.stream(lambda: camera.shot(stamp=0), lambda: sum(s.fixed for s in camera.slots) > 2)
        assert (np.diff([stamp_of(s) for s in camera.slots]) > 0).all()

        for number in (Transition.TRANSITION_CONFIGURE, Transition.TRANSITION_ACTIVATE, 0, 99):
            request = {"transition": Transition(id=number)}
            assert not client.call(ChangeState, "/b/perception/change_state", **request).success
        described = client.call(
            DescribeParameters, "/b/perception/describe_parameters", names=["max_rate", "threads"]
        ).descriptors
        assert described[0].floating_point_range[0].to_value == 1000
        assert described[1].integer_range[0].to_value == 256

        limit = [Parameter("max_rate", value=1).to_parameter_msg()]
        assert (
            client.call(SetParameters, "/b/perception/set_parameters", parameters=limit)
            .results[0]
            .successful
        )
        dropped = int(camera.figure("dropped"))
        camera.stream(camera.shot, lambda: int(camera.figure("dropped")) > dropped + 20, 1 / 30)
        camera.publish(*(last := camera.shot()))
        client.until(lambda: stamp_of(camera.slots[-1]) == last[0][2])
        client.until(lambda: camera.says("waiting for images on /b/color/image"))
        assert [stamp_of(s) for s in camera.slots].count(last[0][2]) == 1
        assert float(camera.figure("age")) == pytest.approx(30 - last[0][2] / SECOND, abs=0.001)
        assert camera.figure("waiting_for") == "images on /b/color/image"
        assert camera.figure("device").startswith(("cpu", "cuda"))
        assert node.poll() is None


def test_the_doctor_sees_a_bag_that_is_played_from_the_middle(client, tmp_path):
    records = [
        link(1, "map", "/base", np.eye(4), topic="/tf_static"),
        link(2, "base", "lens", OPTICAL, topic="/tf_static"),
        calibration("/camera_info", 3, SMALL),
        *(picture("/image", n * SECOND // 10, COLOUR) for n in range(1, 30)),
    ]
    client.listen(TFMessage, "/tf_static", LATCHED)
    play = [*OCL, "play", rosbag2(tmp_path / "bag", records), "--start", "1", "--loop"]
    with started(play, tmp_path):
        with started([*OCL, "doctor", "--seconds", "50"], tmp_path, ()) as doctor:
            client.until(lambda: doctor.poll() is not None)
        (static,) = client.until(lambda: client.heard["/tf_static"])
    assert [link.child_frame_id for link in static.transforms] == ["/base", "lens"]
    assert "ok    model" in doctor.log()
    assert "Hz: colour /image, depth none" in doctor.log()
    assert "no TF" not in doctor.log()


def test_the_users_detector_seeds_slots(client, tmp_path):
    camera = Camera(client, "/d")
    detector = client.node.create_publisher(Detection2DArray, "/yolo", qos_profile_sensor_data)

    def shot():
        stamp = next(camera.stamps)
        detector.publish(live_message(Detection2DArray, found(stamp, ("Fire Hydrant", 0.9, 10))))
        return camera.shot(stamp=stamp)

    with started(perception("/d", "detector_topic:=/yolo"), tmp_path):
        seeded = camera.stream(
            shot,
            lambda: [
                s for m in camera.slots for s in m.slots if s.points and s.origin == "detector"
            ],
        )
    assert seeded[0].raw.labels == ["fire_hydrant"]
    assert seeded[0].box.tolist() == pytest.approx([5, 5, 15, 15], abs=0.01)


def test_a_second_camera_under_another_node_name_feeds_the_same_topic(client, tmp_path):
    front, back = Camera(client, "/two"), Camera(client, "/back")
    second = [*perception("/two", "color_topic:=/back/color/image"), "-r", "__node:=behind"]

    def shot():
        stamp = next(front.stamps)
        return front.shot(stamp=stamp) + back.shot(stamp=stamp + 7)

    with started(perception("/two"), tmp_path), started(second, tmp_path):
        front.stream(shot, lambda: {stamp_of(s) % 10 for s in front.slots if s.fixed} == {0, 7})
    assert {stamp_of(slots) % 10 for slots in front.slots} == {0, 7}
