"""The context node alone, over real DDS, fed scene graphs by a user's node."""

import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from support import mapped, thing
from visualization_msgs.msg import MarkerArray

from ocl_ros import msg, srv
from ocl_ros.nodes.base import LATCHED
from ocl_ros.sim.tours import look
from ocl_ros.wire.building import live_message
from ocl_ros.wire.scene import scene_fields

COMMAND = [sys.executable, "-m", "ocl_ros.nodes.spin", "context", "--ros-args", "-r"]
EXAMPLE = Path(__file__).parents[2] / "examples/nearest_cup.py"


@contextmanager
def context_node(namespace="/mind"):
    with subprocess.Popen([*COMMAND, f"__ns:={namespace}"]) as process:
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


def test_a_question_is_answered_with_poses_and_highlights_and_the_edges_state_their_viewpoint(
    client,
):
    client.listen(msg.RelationArray, "/mind/relations", LATCHED)
    client.listen(MarkerArray, "/mind/highlights")
    heard, lit = client.heard["/mind/relations"], client.heard["/mind/highlights"]
    cups = [thing(n, "cup", (x, 0, 0.8), (0.1, 0.1, 0.1)) for n, x in ((2, -0.5), (3, 0.5))]
    scene = mapped([thing(1, "table", (0, 0, 0.37), (2, 1, 0.74)), *cups])
    scene = replace(scene, observer=look(np.array([1.0, -3, 1]), np.zeros(3)))
    graph = client.node.create_publisher(msg.SceneGraph, "/mind/scene_graph", LATCHED)
    with context_node():
        assert "no scene graph" in client.call(srv.Ask, "/mind/ask", question="any cups?").message
        graph.publish(live_message(msg.SceneGraph, scene_fields(scene)))
        relations = client.until(lambda: heard)[-1]
        client.until(lambda: client.node.count_publishers("/mind/highlights"))
        answer = client.call(srv.Ask, "/mind/ask", question="Where is the nearest mug?")
        refusal = client.call(srv.Ask, "/mind/ask", question="who made the cup?")
        client.until(lambda: lit)
    edges = {(r.name, *r.ids, r.viewpoint) for r in relations.relations}
    assert {("on", 2, 1, ""), ("left_of", 2, 3, "robot")} <= edges
    assert relations.observer.position.y == -3
    assert (answer.success, list(answer.ids), answer.labels) == (True, [3], ["cup"])
    assert (answer.header.frame_id, answer.poses[0].position.x) == ("map", 0.5)
    assert answer.confidence > 0.5
    assert [marker.id for marker in lit[0].markers[1:]] == [3]
    assert (refusal.success, list(refusal.ids)) == (False, [])
    assert "how many chairs" in refusal.message


def test_the_example_node_learns_the_room_and_the_nearest_cup(client):
    things = [thing(1, "toilet", (0, 0, 0.4)), thing(2, "sink", (1, 0, 0.8))]
    things += [thing(n, "cup", (x, 1, 0.9), (0.1, 0.1, 0.1)) for n, x in ((3, -2), (4, 1))]
    scene = replace(mapped(things), observer=look(np.array([1.0, -1, 1]), np.zeros(3)))
    client.listen(msg.SceneClass, "/ocl/scene_class", LATCHED)
    graph = client.node.create_publisher(msg.SceneGraph, "/ocl/scene_graph", LATCHED)
    graph.publish(live_message(msg.SceneGraph, scene_fields(scene)))
    with context_node("/ocl"):
        client.until(lambda: client.heard["/ocl/scene_class"])
        said = subprocess.check_output([sys.executable, EXAMPLE], text=True, timeout=60)
    assert "what room is this? bathroom" in said
    assert "go to x=1.00 y=1.00 in map" in said
