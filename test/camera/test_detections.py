import math

import numpy as np
import pytest
from bagging import picture, raw
from support import found, image

from ocl_ros.camera.definitions import message_types
from ocl_ros.camera.detections import DETECTIONS, read_detections
from ocl_ros.camera.pairing import Pairing
from ocl_ros.camera.recordings import open_recording
from ocl_ros.camera.topics import CameraTopics
from ocl_ros.camera.transforms import Transforms
from ocl_ros.values.configs import CameraConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.frame import SECOND, Detection
from ocl_ros.wire.bag_writer import BagWriter
from ocl_ros.wire.building import bag_message

TYPES, TENTH = message_types(), SECOND // 10
CONFIG = CameraConfig(world_frame="none", detector_topic="yolo")


def test_labels_are_made_ours_and_unusable_detections_are_left_out():
    fields = found(
        0,
        ("Couch", 0.8, 10),
        ("x", 0.9, 0),
        ("x", math.nan, 10),
        ("x", 0.9, math.inf),
        ("", 7.0, 10),
    )
    assert read_detections(bag_message(TYPES, DETECTIONS, fields)) == (
        Detection((5, 5, 15, 15), {"sofa": 0.8}),
        Detection((5, 5, 15, 15), {"unknown": 1}),
    )


def test_images_wait_for_a_slow_detector_and_go_on_when_it_dies():
    pairing, captures = Pairing(CameraTopics("/image"), Transforms(), CONFIG), []
    for n in range(1, 141):
        pairing.add("/image", image(stamp=n * TENTH), n * TENTH)
        if n % 3 == 0 and 7 < n < 60:  # every third image, 0.7 s late
            message = bag_message(TYPES, DETECTIONS, found((n - 7) * TENTH, ("kite", 0.9, 10)))
            pairing.add("yolo", message, n * TENTH)
        captures += pairing.ready(n * TENTH)
    answered = [c.stamp // TENTH for c in captures if c().detections]
    others = [c for c in captures if not c().detections and c.stamp > answered[0] * TENTH]
    assert answered == list(range(answered[0], 51, 3))
    assert answered[0] == 11  # the first that came after the detector had spoken
    assert 50 < others[0].stamp // TENTH <= 90
    assert others[-1].stamp == 140 * TENTH
    assert "nothing on yolo has the image's stamp" in " ".join(others[-1].lacking)


def test_a_bag_gives_each_frame_its_detections_or_names_the_topic_it_has(tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        for n in range(1, 4):
            bag.write(*picture("/image", n * TENTH, raw("bgr8", np.zeros((24, 32, 3), np.uint8))))
            bag.write("/yolo", DETECTIONS, n * TENTH + 5, found(n * TENTH, (f"kind{n}", 0.9, 10)))
    with open_recording(tmp_path / "bag", CONFIG) as recording:
        assert [[*source().detections[0].scores] for source in recording] == [
            ["kind1"],
            ["kind2"],
            ["kind3"],
        ]
    with (
        pytest.raises(InputError, match="there is only /yolo"),
        open_recording(tmp_path / "bag", CameraConfig(detector_topic="/other")),
    ):
        pass
