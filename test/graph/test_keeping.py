import json
import os
import shutil
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import Oracle, filmed, played

from ocl_ros.graph import inventory
from ocl_ros.graph.keeping import Keeper
from ocl_ros.graph.shelf import Shelf
from ocl_ros.graph.stage import Mapper
from ocl_ros.sim.recording import truth_of
from ocl_ros.sim.rooms import Item, furnish
from ocl_ros.sim.tours import path
from ocl_ros.values.configs import GraphConfig
from ocl_ros.values.errors import InputError
from ocl_ros.values.scene_file import read_scene, write_scene

AUTOSAVE = "ocl.scene_graph.autosave.json"


def started(folder, name="/ocl/scene_graph", epoch=0):
    mapper = Mapper(GraphConfig(folder=str(folder)), epoch=epoch)
    return mapper, Keeper(mapper, name)


def ids(scene):
    return {(node.id, node.kind, node.label) for node in scene.nodes}


def chairs(scene):
    return {node.id for node in scene.nodes if node.label == "chair"}


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    """The folder of a node that has mapped a boardroom and shut down, and its last scene."""
    folder = tmp_path_factory.mktemp("kept")
    mapper, keeper = started(folder)
    scene = played(mapper, filmed("boardroom", 1))
    keeper.close()
    return folder, scene


@pytest.fixture
def folder(kept, tmp_path):
    return shutil.copytree(kept[0], tmp_path / "scenes")


def test_a_restart_goes_on_with_the_same_ids(kept, folder):
    mapper, _ = started(folder, epoch=50)
    assert ids(mapper.snapshot()) == ids(kept[1])
    assert mapper.epoch == kept[1].epoch
    after = played(mapper, filmed("boardroom", 1)[::-1], seconds=500)
    assert chairs(after) == chairs(kept[1])
    assert len(after.of_kind("object")) == len(kept[1].of_kind("object"))
    assert mapper.probation is None
    graph = nx.node_link_graph(json.loads((folder / AUTOSAVE).read_text()), edges="edges")
    assert len(graph) == len(kept[1].nodes)


def test_the_rooms_of_a_suite_survive_a_restart(tmp_path):
    mapper, keeper = started(tmp_path)
    before = played(mapper, filmed("boardroom+theater", 1, 50))
    keeper.close()
    after = started(tmp_path)[0].snapshot()
    assert len(before.rooms()) == 2
    assert [(r.id, {n.id for n in m}) for r, m in after.rooms()] == [
        (r.id, {n.id for n in m}) for r, m in before.rooms()
    ]


def test_after_a_kill_no_id_is_given_twice(tmp_path):
    mapper, keeper = started(tmp_path)
    played(mapper, filmed("boardroom", 1)[:5])
    keeper.autosave()
    published = played(mapper, filmed("boardroom", 1)[5:])
    keeper.lease_ids()
    os.close(keeper._lock)
    assert started(tmp_path)[0].ids.upcoming > max(node.id for node in published.nodes)


@pytest.mark.parametrize("elsewhere", [("theater", 1), ("cafe", 2), ("classroom", 4)])
def test_another_places_map_is_put_aside_whole(kept, folder, elsewhere):
    (mapper, keeper), stored = started(folder), (folder / AUTOSAVE).read_bytes()
    scene = played(mapper, filmed(*elsewhere))
    keeper.close()
    assert not chairs(scene) & chairs(kept[1])
    assert len(chairs(scene)) == sum(item.label == "chair" for item in furnish(*elsewhere).items)
    assert (folder / "ocl.scene_graph.kept-1.json").read_bytes() == stored


def test_reset_and_load_change_the_epoch_and_lose_nothing(kept, folder):
    mapper, keeper = started(folder)
    keeper.save("mine")
    before = keeper.reset()
    assert (mapper.epoch > kept[1].epoch, mapper.snapshot().nodes) == (True, ())
    keeper.close()
    mapper, keeper = started(folder)
    assert mapper.snapshot().nodes == ()
    for name in ("mine", before.stem):
        epoch = mapper.epoch
        keeper.load(name)
        assert (mapper.epoch > epoch, ids(mapper.snapshot())) == (True, ids(kept[1]))


def test_two_instances_keep_apart(kept, folder):
    first, second, twin = (
        started(folder, name)[0]
        for name in ("/ocl/scene_graph", "/b/scene_graph", "/ocl/scene_graph")
    )
    assert [bool(mapper.snapshot().nodes) for mapper in (first, second, twin)] == [
        True,
        False,
        False,
    ]


def test_a_map_in_odom_is_saved_but_not_restored(tmp_path):
    mapper, keeper = started(tmp_path)
    played(mapper, [replace(slots, frame="odom") for slots in filmed("boardroom", 1)[:8]])
    keeper.close()
    assert started(tmp_path)[0].snapshot().nodes == ()
    assert chairs(read_scene(tmp_path / "ocl.scene_graph.odometry-1.json"))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda t: t[:900], "not JSON"),
        (lambda t: t.replace('"version": 1', '"version": 9'), "version is 9"),
    ],
)
def test_a_damaged_or_newer_file_is_named_and_never_overwritten(folder, damage, cause):
    text = damage((folder / AUTOSAVE).read_text())
    for name in (AUTOSAVE, "mine.json"):
        (folder / name).write_text(text)
    mapper, keeper = started(folder)
    assert AUTOSAVE in keeper.warnings()[0]
    scene = played(mapper, filmed("cafe", 2)[:8])
    for action in (keeper.load, keeper.save):
        with pytest.raises(InputError, match=f"mine.json.*{cause}"):
            action("mine")
    keeper.close()
    assert (folder / AUTOSAVE).read_text() == (folder / "mine.json").read_text() == text
    assert ids(started(folder)[0].snapshot()) == ids(scene)


@pytest.mark.parametrize("name", ["../out", "/etc/hostname", "a/b", "..", "link", "x" * 300, "a\0"])
def test_no_name_leads_out_of_the_folder(folder, name):
    shutil.copy(folder / AUTOSAVE, outside := folder.parent / "out.json")
    (folder / "link.json").symlink_to(outside)
    keeper, stored = started(folder)[1], outside.stat()
    for action in (keeper.load, keeper.save):
        with pytest.raises(InputError):
            action(name)
    assert outside.stat().st_mtime_ns == stored.st_mtime_ns


def test_a_map_that_is_not_there_is_refused_with_the_first_few_that_are(tmp_path):
    shelf = Shelf(str(tmp_path))
    with pytest.raises(InputError, match=r"saved: none$"):
        shelf.to_read("mine")
    for name in "abcdefghij":
        (tmp_path / f"{name}.json").touch()
    with pytest.raises(InputError, match=r"saved: a, b, c, d, e, f, g, h and 2 more$"):
        shelf.to_read("mine")


def test_a_full_disk_leaves_the_file_whole_and_the_map_unreset(folder, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (mapper, keeper), stored = started(folder), (folder / AUTOSAVE).read_bytes()
    played(mapper, filmed("boardroom", 1)[:3], seconds=500)
    monkeypatch.setattr(os, "fsync", full)
    keeper.autosave()
    assert "No space left" in keeper.warnings()[0]
    with pytest.raises(OSError, match="No space"):
        keeper.reset()
    assert chairs(mapper.snapshot())
    assert [file.read_bytes() for file in folder.glob("*.json")] == [stored]


def test_a_file_with_only_boxes_is_loaded_and_then_borne_out(tmp_path):
    truth = truth_of(furnish("boardroom", 1))
    write_scene(truth, tmp_path / "plan.json")
    mapper, keeper = started(tmp_path)
    keeper.load("plan")
    assert (
        chairs(mapper.snapshot()) == chairs(played(mapper, filmed("boardroom", 1))) == chairs(truth)
    )


def test_a_full_map_stops_growing_and_says_so(monkeypatch):
    monkeypatch.setattr(inventory, "MOST_OBJECTS", 4)
    mapper = Mapper(GraphConfig())
    assert len(played(mapper, filmed("boardroom", 1)[:6]).of_kind("object")) <= 4
    assert "the map is full" in mapper.warnings()[0]


def places_in(value, trail=()):
    children = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value[:3])
        if isinstance(value, list)
        else ()
    )
    return [trail] * bool(trail) + [
        found for key, child in list(children)[:14] for found in places_in(child, (*trail, key))
    ]


ODD = st.sampled_from(
    [
        None,
        True,
        -1,
        0,
        1,
        0.5,
        2**31,
        2**70,
        1e11,
        -1e300,
        float("nan"),
        "",
        "x",
        "room",
        "part",
        "AAAA",
        "\ud800",
        [],
        [0],
        [[]],
        [1, 2, 3],
        {},
        {"a": 1},
    ]
)


@pytest.fixture(scope="module")
def small_map(tmp_path_factory):
    """The file of a short look, which has every kind of field and is quick to load."""
    mapper, keeper = started(tmp_path_factory.mktemp("small"))
    played(mapper, filmed("boardroom", 1)[:4])
    keeper.close()
    return keeper.save("small").read_text()


@settings(max_examples=300)
@given(st.randoms(use_true_random=False), ODD)
def test_a_file_with_any_value_anywhere_is_refused_or_can_be_mapped_on(
    small_map, tmp_path_factory, random, value
):
    folder, document = tmp_path_factory.mktemp("fuzz"), json.loads(small_map)
    *parents, last = random.choice(places_in(document))
    target = document
    for key in parents:
        target = target[key]
    target[last] = value
    (folder / "odd.json").write_text(json.dumps(document))
    mapper = Mapper(GraphConfig(folder=str(folder), autosave=0))
    keeper = Keeper(mapper, "fuzz")
    try:
        keeper.load("odd")
    except InputError:
        assert mapper.snapshot().nodes == ()
        return
    scene = played(mapper, filmed("boardroom", 1)[:1])
    assert all(np.isfinite(node.extent.centre).all() for node in scene.nodes if node.extent)
    keeper.load(keeper.save("again").stem)


def test_a_surface_with_very_many_votes_can_be_loaded_again(folder):
    mapper, keeper = started(folder)
    for thing in mapper.map.inventory.things.values():
        thing.surface.add(thing.surface.points, np.full(len(thing.surface.points), 1e6))
    before = ids(mapper.snapshot())
    keeper.load(keeper.save("votes").stem)
    assert ids(mapper.snapshot()) == before


def test_a_restart_in_new_ground_or_with_chairs_moved_keeps_the_map(kept, folder):
    far, room, oracle = np.eye(4), furnish("boardroom", 1), Oracle(priming=False)
    far[0, 3] = 40
    mapper, keeper = started(folder)
    cafe = furnish("cafe", 2)
    away = [oracle.see(cafe, p, reported=far @ p).slots for p in path(cafe, 12, oracle.rng)]
    assert played(mapper, away).epoch == kept[1].epoch
    pushed = [
        Item.placed("chair", list(item.solids), (0.25, 0.2, 0), 0)
        if item.label == "chair" and n % 2
        else item
        for n, item in enumerate(room.items)
    ]
    room = replace(room, items=tuple(pushed))
    back = [oracle.see(room, pose).slots for pose in path(room, 12, oracle.rng)]
    assert played(mapper, back).epoch == kept[1].epoch
    keeper.close()
