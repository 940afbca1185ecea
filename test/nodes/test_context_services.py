"""The context node alone, over real DDS, fed scene graphs by a user's node."""

import subprocess
import sys
from contextlib import contextmanager

from support import mapped, thing

from ocl_ros import msg, srv
from ocl_ros.nodes.base import LATCHED
from ocl_ros.wire.building import live_message
from ocl_ros.wire.scene import scene_fields

COMMAND = [sys.executable, "-m", "ocl_ros.nodes.spin", "context", "--ros-args", "-r", "__ns:=/mind"]


@contextmanager
def context_node():
    with subprocess.Popen(COMMAND) as process:
        try:
            yield
        finally:
            process.terminate()
    assert process.returncode == 0


def test_a_goal_directs_the_gaze_and_a_taught_room_outlives_the_node(client, tmp_path, monkeypatch):
    monkeypatch.setenv("OCL_HOME", str(tmp_path))
    client.listen(msg.SceneClass, "/mind/scene_class", LATCHED)
    client.listen(msg.WorldModel, "/mind/world_model", LATCHED)
    rooms, worlds = client.heard["/mind/scene_class"], client.heard["/mind/world_model"]
    things = [thing(n, "server_rack", (n, 1, 1), (0.6, 1, 2)) for n in (1, 2, 3)]
    things.append(thing(4, "cup", (2, -1, 0.8), (0.1, 0.1, 0.1)))
    graph = client.node.create_publisher(msg.SceneGraph, "/mind/scene_graph", LATCHED)
    with context_node():
        assert "look round" in client.call(srv.TeachRoom, "/mind/teach_room", name="void").message
        graph.publish(live_message(msg.SceneGraph, scene_fields(mapped(things))))
        assert client.until(lambda: rooms)[-1].label == "unknown"

        assert not client.call(srv.SetGoal, "/mind/set_goal", goal="find happiness").success
        assert client.call(srv.SetGoal, "/mind/set_goal", goal="Find a mug").success
        client.until(lambda: worlds and (worlds[-1].look_at.x, worlds[-1].look_at.y) == (2, -1))

        assert not client.call(srv.TeachRoom, "/mind/teach_room", name="../../x").success
        assert client.call(srv.TeachRoom, "/mind/teach_room", name="Server room").success
        client.until(lambda: rooms[-1].label == "server_room")
    rooms.clear()
    with context_node():
        answer = client.until(lambda: rooms)[-1]
    assert (answer.label, answer.remembered) == ("server_room", ["server_room: taught visit 1"])
