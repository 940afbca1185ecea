import contextlib
import copy
import json

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sparing import LETTERS

from ocl_ros.values.errors import InputError
from ocl_ros.values.folders import replacing
from ocl_ros.values.geometry import make_pose
from ocl_ros.values.scene import Node, Relation, SceneGraph
from ocl_ros.values.scene_file import parse_scene, read_scene, write_scene

EXAMPLE = {
    "version": 1,
    "frame": "map",
    "directed": True,
    "multigraph": True,
    "nodes": [
        {"id": 1, "kind": "room", "label": "cafe", "score": 0.93},
        {"id": 7, "kind": "object", "label": "Office Chair", "score": 0.9, "position": [1.0, 2.0, 0.4],
         "size": [0.5, 0.5, 0.9], "heading": 1.57, "box": [10, 20, 90, 200], "slot": 3},
    ],
    "edges": [{"source": 1, "target": 7, "relation": "contains"}],
}  # fmt: skip
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(LETTERS, max_size=4),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.text(LETTERS, max_size=3), inner, max_size=2)
    ),
    max_leaves=5,
)


def test_a_scene_survives_a_round_trip_and_opens_in_networkx(tmp_path):
    scene, path = parse_scene(EXAMPLE), tmp_path / "scene.json"
    write_scene(scene, path)
    assert read_scene(path) == scene
    graph = nx.node_link_graph(json.loads(path.read_text()), edges="edges")
    assert graph.nodes[7]["label"] == "chair"
    assert graph.nodes[7]["position"] == [1, 2, 0.4]
    assert graph.edges[1, 7, 0]["relation"] == "contains"


def test_the_observer_a_viewpoint_and_a_third_object_survive(tmp_path):
    nodes = tuple(Node(n, "object", "cup") for n in (1, 2, 3))
    edges = Relation("between", (2, 1, 3)), Relation("left_of", (1, 2), 0.5, "robot")
    pose = make_pose(np.array([1, 2, 3]), np.array([0.5, -0.5, 0.5, -0.5]))
    write_scene(SceneGraph(nodes, edges, observer=pose), path := tmp_path / "scene.json")
    assert read_scene(path).edges == edges
    assert read_scene(path).observer == pytest.approx(pose)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    (tmp_path / "a.json").write_text(json.dumps(EXAMPLE, indent=1), encoding, newline="\r\n")
    assert read_scene(tmp_path / "a.json") == parse_scene(EXAMPLE)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "version is 2"),
        ({"nodes": None}, "no list of nodes"),
        ({"nodes": [{"id": 1}]}, "'kind' is missing"),
        ({"nodes": [{"id": 1, "kind": "object", "position": [1, 2]}]}, "3 numbers"),
        ({"nodes": [{"id": 1, "kind": "object", "score": 90}]}, "from 0 to 1"),
        ({"nodes": [{"id": 1, "kind": "room"}] * 2}, "used twice"),
        ({"edges": [{"source": 1, "target": 9, "relation": "on"}]}, "9 is missing"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        parse_scene(EXAMPLE | change)


@given(st.sampled_from([*EXAMPLE["nodes"][1], "raw", "yaw", "last_seen"]), anything)
def test_any_value_is_refused_or_can_be_written_again(tmp_path_factory, key, value):
    document, path = copy.deepcopy(EXAMPLE), tmp_path_factory.getbasetemp() / "any.json"
    document["nodes"][1][key] = value
    with contextlib.suppress(InputError):
        write_scene(parse_scene(document), path)
        assert len(json.loads(path.read_text())["nodes"]) == 2


def test_a_failed_write_leaves_the_old_file_whole(tmp_path):
    def write_half():
        with replacing(tmp_path / "kept") as scratch:
            scratch.write_text("ne")
            raise OSError("disk full")

    (tmp_path / "kept").write_text("old")
    with pytest.raises(OSError, match="disk full"):
        write_half()
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("kept", "old")]
