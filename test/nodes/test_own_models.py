"""Each of the four models that learn without labels, through the real perception node."""

import cv2
import numpy as np
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image
from support import running

from ocl_ros import msg, srv
from ocl_ros.networks.slot_models.files import build_model, save_model
from ocl_ros.perception.model_files import ModelFiles
from ocl_ros.values.configs import ARCHITECTURES
from ocl_ros.values.slot_models import SlotModelConfig
from ocl_ros.wire.building import live_message
from ocl_ros.wire.common import header_fields
from ocl_ros.wire.sensors import image_fields

SIDE = 16


def test_each_publishes_slots_and_reconstructions_and_can_be_taught(
    client, model, tmp_path, monkeypatch
):
    monkeypatch.setenv("OCL_HOME", str(tmp_path))
    (tmp_path / "cache").mkdir()
    for backbone in model.head_onnx.parent.glob("dinov2*"):
        (tmp_path / "cache" / backbone.name).symlink_to(backbone)
    monkeypatch.setenv("OCL_CACHE", str(tmp_path / "cache"))
    models = []
    for name in ARCHITECTURES:
        config = SlotModelConfig(name, SIDE, slots=3, width=8, hidden=8, latent=4, iterations=1)
        save_model(build_model(config), tmp_path / f"{name}.safetensors")
        models.append(ModelFiles.of(str(tmp_path / f"{name}.safetensors")))
        models[-1].fetch()

    picture = cv2.circle(np.full((240, 320, 3), 170, np.uint8), (200, 120), 40, (20, 20, 220), -1)
    cv2.putText(picture, "ok", (176, 132), 0, 1.4, (255, 255, 255), 4)
    camera, shown = client.node.create_publisher(Image, "/image_raw", 1), [picture]
    kinds = {"slots": msg.SlotArray, "reconstruction": Image, "slot_reconstructions": Image}
    for topic, kind in kinds.items():
        client.listen(kind, f"/own/{topic}")

    def publish():
        header = header_fields(client.node.get_clock().now().nanoseconds, "webcam")
        shown.append(shown.pop() ^ 1)  # or it would pass for a frozen camera
        camera.publish(live_message(Image, image_fields(header, shown[-1])))

    def answers(files):
        """The three messages of one frame."""
        for slots in client.heard["/own/slots"]:
            same = [m for t in kinds for m in client.heard[f"/own/{t}"] if m.header == slots.header]
            if slots.model_id == files.model_id and len(same) == 3:
                return same
        return None

    def change(*transitions):
        for number in transitions:
            step = Transition(id=number)
            assert client.call(ChangeState, "/own/perception/change_state", transition=step).success

    # These have learned nothing, so every mask of theirs may pass for background.
    settings = f"model:={models[0].head}", "min_score:=0.0", "preset:=fast"
    with running("up", "namespace:=own", "nodes:=perception,scene_graph", *settings):
        client.node.create_timer(0.25, publish)
        for files in models:
            if files is not models[0]:
                change(Transition.TRANSITION_DEACTIVATE, Transition.TRANSITION_CLEANUP)
                given = [Parameter("model", value=str(files.head)).to_parameter_msg()]
                answer = client.call(
                    SetParameters, "/own/perception/set_parameters", parameters=given
                )
                assert answer.results[0].successful
                change(Transition.TRANSITION_CONFIGURE, Transition.TRANSITION_ACTIVATE)
            slots, whole, tiles = client.until(lambda files=files: answers(files))
            assert {slot.raw.labels[0] for slot in slots.slots} == {"unknown"}
            assert set(slots.coarse_owners) - {0} == {slot.id for slot in slots.slots}
            assert all(abs(np.linalg.norm(slot.latent) - 1) < 1e-4 for slot in slots.slots)
            assert (whole.encoding, whole.width, whole.height) == ("bgr8", SIDE, SIDE)
            assert tiles.width == SIDE * (len(slots.slots) + 1)
            assert any(whole.data)

        answer = client.call(srv.Teach, "/own/teach", name="badge", box=[160.0, 80.0, 240.0, 160.0])
        assert answer.success, answer.message
        heard = client.heard["/own/slots"]
        badge = client.until(lambda: [slot for slot in heard[-1].slots if slot.taught == "badge"])
        assert abs(badge[0].box[0] + badge[0].box[2] - 400) < 40
