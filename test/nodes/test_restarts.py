"""The scene graph node alone, over real DDS: killed, restarted, and told to load."""

import subprocess
import sys
from contextlib import contextmanager

from std_srvs.srv import Trigger
from support import filmed
from visualization_msgs.msg import MarkerArray

from ocl_ros import msg, srv
from ocl_ros.nodes.base import LATCHED
from ocl_ros.values.scene_file import read_scene
from ocl_ros.wire.building import live_message
from ocl_ros.wire.slots import slots_fields


@contextmanager
def graph_node(folder):
    command = [sys.executable, "-m", "ocl_ros.nodes.spin", "scene_graph", "--ros-args"]
    command += ["-r", "__ns:=/keep", "-p", f"folder:={folder}", "-p", "autosave:=0.2"]
    with subprocess.Popen(command) as process:
        try:
            yield
        finally:
            process.kill()


def objects(graph):
    return {node.id for node in graph.nodes if node.kind == "object"}


def test_the_map_outlives_a_kill_and_markers_leave_no_ghosts(client, tmp_path):
    client.listen(msg.SceneGraph, "/keep/scene_graph", LATCHED)
    client.listen(MarkerArray, "/keep/markers")
    graphs, markers = client.heard["/keep/scene_graph"], client.heard["/keep/markers"]
    camera, film = (
        client.node.create_publisher(msg.SlotArray, "/keep/slots", 10),
        filmed("cafe", 2)[:8],
    )
    autosave = tmp_path / "keep.scene_graph.autosave.json"
    with graph_node(tmp_path):
        client.until(camera.get_subscription_count)
        timer = client.node.create_timer(
            0.1, lambda: camera.publish(live_message(msg.SlotArray, slots_fields(film[0])))
        )
        client.until(lambda: graphs)  # a first message can be lost while DDS is still matching
        client.node.destroy_timer(timer)
        for slots in film:
            camera.publish(live_message(msg.SlotArray, slots_fields(slots)))
        client.until(lambda: graphs[-1].header.stamp.nanosec == film[-1].stamp)
        before = graphs[-1]
        client.until(lambda: autosave.exists() and objects(read_scene(autosave)) == objects(before))
    graphs.clear()
    with graph_node(tmp_path):
        restored = client.until(lambda: graphs)[-1]
        assert (objects(restored), restored.epoch) == (objects(before), before.epoch)
        assert len(objects(before)) > 5
        assert client.call(srv.Save, "/keep/save", name="cafe").success
        assert client.call(Trigger, "/keep/reset").success
        client.until(lambda: markers and len(markers[-1].markers) == 1)
        assert "saved: cafe" in client.call(srv.Load, "/keep/load", name="bar").message
        assert client.call(srv.Load, "/keep/load", name="cafe").success
        client.until(
            lambda: graphs[-1].epoch > before.epoch + 1 and objects(graphs[-1]) == objects(before)
        )
        client.until(
            lambda: {m.id for m in markers[-1].markers if m.ns == "boxes"} == objects(before)
        )
