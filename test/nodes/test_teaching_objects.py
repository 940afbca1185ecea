"""`teach`, `list_taught` and `forget` through the three nodes."""

from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
from sensor_msgs.msg import Image
from support import running

from ocl_ros import msg, srv
from ocl_ros.camera.recordings import open_recording
from ocl_ros.concepts.taught import Example, TaughtObjects
from ocl_ros.graph.stage import Mapper
from ocl_ros.nodes.base import LATCHED
from ocl_ros.nodes.pupil import Pupil
from ocl_ros.nodes.teacher import Teacher
from ocl_ros.values.configs import CameraConfig, GraphConfig
from ocl_ros.values.errors import InputError
from ocl_ros.wire.building import live_message
from ocl_ros.wire.common import header_fields
from ocl_ros.wire.sensors import image_fields


def test_things_are_taught_by_box_and_by_id_and_forgotten(client, data, tmp_path, monkeypatch):
    monkeypatch.setenv("OCL_HOME", str(tmp_path))
    with open_recording(data / "bags/kitchen", CameraConfig()) as recording:
        sources = list(recording)
        first, second = sources[102]().bgr, sources[92]().bgr
    client.listen(msg.SlotArray, "/learn/slots")
    client.listen(msg.SceneGraph, "/learn/scene_graph", LATCHED)
    slots, graphs = client.heard["/learn/slots"], client.heard["/learn/scene_graph"]
    camera, shown = client.node.create_publisher(Image, "/image_raw", 1), [first]

    def publish():
        header = header_fields(client.node.get_clock().now().nanoseconds, "webcam")
        shown.append(shown.pop() ^ 1)  # or it would pass for a frozen camera
        camera.publish(live_message(Image, image_fields(header, shown[-1])))

    def objects(label):
        return [node.id for node in graphs[-1].nodes if node.label == label] if graphs else []

    def teach(**fields):
        return client.call(srv.Teach, "/learn/teach", **fields)

    def ask(question):
        return client.call(srv.Ask, "/learn/ask", question=question)

    with running("up", "namespace:=learn"):
        assert "no image has come" in teach(name="pad", box=[1.0, 1.0, 50.0, 50.0]).message
        client.node.create_timer(0.4, publish)
        chair = client.until(lambda: objects("chair"))[0]
        for fields, cause in (
            ({"name": "../pad", "id": chair}, "letters, digits"),
            ({"name": "pad"}, "either the id"),
            ({"name": "pad", "id": 9999}, "no object with id 9999"),
            ({"name": "pad", "box": [900.0, 0.0, 990.0, 50.0]}, "outside the picture"),
        ):
            answer = teach(**fields)
            assert not answer.success
            assert cause in answer.message
        assert teach(name="My seat", id=chair).success
        client.until(lambda: objects("my_seat") == [chair])
        assert teach(name="Red pad", box=[221.0, 265.0, 320.0, 347.0]).success
        taught = client.call(srv.ListTaught, "/learn/list_taught")
        assert (taught.names, list(taught.examples)) == (["my_seat", "red_pad"], [1, 1])

        shown.append(second)
        client.until(lambda: any(s.taught == "red_pad" and s.box[0] > 400 for s in slots[-1].slots))
        client.until(lambda: ask("where is the red pad?").labels[:1] == ["red_pad"])
        assert client.call(srv.Forget, "/learn/forget", name="red pad").success
        client.until(lambda: not objects("red_pad"))
        client.until(lambda: all(slot.taught != "red_pad" for slot in slots[-1].slots))
        assert not client.call(srv.Forget, "/learn/forget", name="red pad").success
    assert [path.name for path in (tmp_path / "objects").iterdir()] == ["my_seat"]


def test_forgetting_succeeds_however_soon_perception_hears_of_it(tmp_path, monkeypatch):
    monkeypatch.setenv("OCL_HOME", str(tmp_path))
    store, graph, eye = TaughtObjects(), Mock(), Mock()
    store.add(Example("pad", np.zeros((8, 8, 3), np.uint8), np.ones((8, 8), bool)))
    Pupil(eye, SimpleNamespace(learner=SimpleNamespace(store=store)))
    Teacher(graph, Mapper(GraphConfig()), lambda: None)
    lessons = graph.publisher().publish
    lessons.side_effect = {c.args[1]: c.args[2] for c in eye.listen.call_args_list}["lessons"]
    forget = {c.args[1]: c.args[2] for c in graph.serve.call_args_list}["forget"]
    assert forget(srv.Forget.Request(name="pad")) == "pad is forgotten, with its 1 example"
    with pytest.raises(InputError, match="nothing has been taught as pad"):
        forget(srv.Forget.Request(name="pad"))
    assert lessons.call_count == 2  # another machine may still know it
