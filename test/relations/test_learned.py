import gzip
from itertools import islice

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from sparing import printed

from ocl_ros.benchmarks.edges import edge_scores
from ocl_ros.benchmarks.questions import reference_scores
from ocl_ros.relations.learned import (
    PAIR_WIDTH,
    SHIPPED_RELATIONS,
    RelationModel,
    Terms,
    shipped_model,
)
from ocl_ros.training.references import read_references
from ocl_ros.training.relations import build_network, logits, train_relations
from ocl_ros.training.room_views import read_layouts
from ocl_ros.values.errors import InputError
from ocl_ros.values.scene import Node


@pytest.fixture(scope="module")
def rooms(data):
    references = read_references(data / "layouts/dev_relations.csv.gz")
    return read_layouts(data / "layouts/dev.jsonl.gz"), references


def test_the_nodes_forward_pass_is_the_relation_networks():
    weights = load_file(SHIPPED_RELATIONS)
    network = build_network(weights["first.weight"].shape[1])
    network.load_state_dict(weights)
    nodes = [Node(n, "object", label) for n, label in enumerate(["cup", "table", "never_seen"])]
    pair = np.random.default_rng(0).normal(size=(3, 2, PAIR_WIDTH)).astype(np.float32)
    terms = Terms("between", nodes, np.arange(3), np.array([[1, 2], [0, 2], [0, 1]]), pair)
    inputs = map(torch.from_numpy, (*terms.labels(shipped_model().vocabulary), pair))
    expected = logits(network, "between", *inputs).detach().numpy()
    assert shipped_model().logits(terms) == pytest.approx(expected, rel=1e-4, abs=1e-4)


def test_real_sentences_find_their_objects(rooms):
    layouts, references = rooms
    scores = reference_scores(layouts, references[::9], shipped_model())
    assert scores["all"]["right"] > 95
    assert scores["between"]["right"] > 80


def test_the_shipped_network_beats_the_rules_on_real_rooms(rooms):
    scores = edge_scores(rooms[0][::14], shipped_model())
    for row in ("support_in_image, scanned", "same_group, simulated"):
        assert scores[row]["network"] > scores[row]["rule"]


def first_lines(path, count, folder):
    with gzip.open(path) as lines:
        (folder / path.name).write_bytes(gzip.compress(b"".join(islice(lines, count)), 1))
    return folder / path.name


def test_a_short_training_learns_the_groups(data, rooms, tmp_path):
    layouts = read_layouts(first_lines(data / "layouts/train.jsonl.gz", 48, tmp_path))
    references = read_references(data / "layouts/train_relations.csv.gz")
    train_relations(layouts, references, path := tmp_path / "weights", steps=120, views=1)
    assert edge_scores(rooms[0][:6], RelationModel(path))["same_group, simulated"]["network"] > 75


def test_a_file_that_holds_no_sentences_is_named(data, tmp_path):
    (path := tmp_path / "sentences.csv.gz").write_bytes(gzip.compress(b"a,b\n1,2\n"))
    with pytest.raises(InputError, match=r"sentences\.csv\.gz is not a file of Sr3D sentences"):
        printed("bench", "questions", first_lines(data / "layouts/dev.jsonl.gz", 1, tmp_path), path)
