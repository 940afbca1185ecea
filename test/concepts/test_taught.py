"""The stored examples."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from ocl_ros.concepts import taught
from ocl_ros.concepts.taught import Example, TaughtObjects, label_for, read_example, taught_names
from ocl_ros.values.errors import InputError


def example(label, seed=0):
    rng = np.random.default_rng(seed)
    return Example(label, rng.integers(0, 256, (20, 30, 3), np.uint8), rng.random((20, 30)) < 0.5)


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("OCL_HOME", str(tmp_path))
    return TaughtObjects()


def test_examples_are_kept_exactly_and_listed_and_forgotten(store):
    assert (store.revision(), taught_names()) == (0, [])
    for label, seed in (("Ann's Mug", 0), ("anns-mug", 0), ("anns mug", 1), ("急須", 2)):
        store.add(example(label, seed))
    assert store.listing() == "anns_mug: 2 examples\n急須: 1 example"
    kept = read_example(store.files()["急須"][0])
    assert (kept.label, kept.digest) == ("急須", example("", 2).digest)
    assert "2 examples" in store.forget("Ann\u2019s mug")
    assert taught_names() == ["急須"]
    with pytest.raises(InputError, match="nothing has been taught as anns_mug"):
        store.forget("anns mug")


@pytest.mark.parametrize("name", ["", " _ ", "..", "../x", "a/b", "<b>", "a\0", "x" * 61, "Floor"])
def test_a_bad_name_touches_nothing(store, name):
    store.add(example("kept"))
    for attempt in (lambda: store.add(example(name)), lambda: store.forget(name)):
        with pytest.raises(InputError):
            attempt()
    assert len(list(store.folder.parent.rglob("*"))) == 3


@given(st.text(st.characters(categories=["L", "M", "N", "Zs", "Pd"]), max_size=6))
def test_a_label_is_its_own_label(name):
    try:
        label = label_for(name)
    except InputError:
        return
    assert label_for(label) == label


def test_the_limits_are_kept(store, monkeypatch):
    monkeypatch.setattr(taught, "MOST_EACH", 2)
    monkeypatch.setattr(taught, "MOST_EXAMPLES", 3)
    for label, seed in (("a", 0), ("a", 1), ("a", 1)):
        store.add(example(label, seed))
    with pytest.raises(InputError, match="a has 2 examples"):
        store.add(example("a", 2))
    store.add(example("b"))
    with pytest.raises(InputError, match="holds 3 examples"):
        store.add(example("c"))


def test_a_file_that_cannot_be_used_says_why(store):
    path, newer = store.folder / "mug/a.png", PngInfo()
    path.parent.mkdir(parents=True)
    newer.add_text("ocl_ros example", "2")
    for write, cause in (
        (lambda: path.write_text("junk"), "not a readable example"),
        (lambda: Image.new("RGB", (9, 9)).save(path, pnginfo=newer), "format version 2"),
        (lambda: Image.new("RGB", (9, 900)).save(path), "over 448 pixels"),
        (lambda: Image.new("RGBA", (9, 9)).save(path), "mask is empty"),
    ):
        write()
        with pytest.raises(InputError, match=cause):
            read_example(path)
