"""Taught names in the map, from exact masks."""

from dataclasses import replace

import pytest
from support import filmed, played

from ocl_ros.graph.keeping import Keeper
from ocl_ros.graph.stage import Mapper
from ocl_ros.values.configs import GraphConfig
from ocl_ros.values.errors import InputError


def naming(name, every=1):
    """The tour, with the table recognised in one frame of so many."""

    def named(slot):
        return replace(slot, taught=name, taught_score=0.9) if slot.label == "table" else slot

    return [
        slots if number % every else replace(slots, slots=tuple(map(named, slots.slots)))
        for number, slots in enumerate(filmed("boardroom", 1))
    ]


def labels(scene):
    return {node.id: node.label for node in scene.of_kind("object")}


@pytest.fixture(scope="module")
def plain():
    return labels(played(Mapper(GraphConfig()), filmed("boardroom", 1)))


@pytest.mark.parametrize(("every", "label"), [(2, "altar"), (15, "table")])
def test_a_name_needs_a_fair_share_of_sightings_and_changes_nothing_else(plain, every, label):
    found = labels(played(Mapper(GraphConfig()), naming("altar", every)))
    assert found == {key: own.replace("table", label) for key, own in plain.items()}


@pytest.mark.parametrize("name", ["altar", "couch"])  # the second is a synonym of `sofa`
def test_a_name_outlives_a_restart_and_forgetting_brings_back_the_label(plain, tmp_path, name):
    mapper = Mapper(GraphConfig(folder=str(tmp_path)))
    keeper = Keeper(mapper, "/graph")
    before = labels(played(mapper, naming(name)))
    keeper.close()
    mapper = Mapper(mapper.config)
    keeper = Keeper(mapper, "/graph")
    assert not mapper.retain([name])
    assert labels(mapper.snapshot()) == before != plain
    assert mapper.retain([])
    assert labels(mapper.snapshot()) == plain
    assert name not in labels(played(mapper, naming(name)[:8], seconds=5)).values()  # under way
    keeper.close()


def test_an_id_leads_to_the_slot_that_last_showed_it():
    mapper, film = Mapper(GraphConfig()), filmed("boardroom", 1)[:6]
    with pytest.raises(InputError, match="no image has come"):
        mapper.camera()
    node = next(node for node in played(mapper, film).of_kind("object") if node.in_view)
    assert mapper.map.sighting(node.id) == ("lens", film[-1].stamp, node.slot)
    with pytest.raises(InputError, match="no object with id 9999"):
        mapper.map.sighting(9999)
    with pytest.raises(InputError, match="there are: lens"):
        mapper.camera("other")
