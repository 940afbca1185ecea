"""Names, imagining and the hierarchy, on the two lines; and the page that shows them."""

import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest

from ocl_ros.benchmarks.dimensions import learn_heart
from ocl_ros.benchmarks.two_lines import TwoLines
from ocl_ros.concepts.repertoire import Film, Repertoire, Whole
from ocl_ros.sim import shapes
from ocl_ros.values.errors import InputError
from ocl_ros.views.concept_page import write_concept_page


@pytest.fixture(scope="module")
def lines():
    return TwoLines.learn(np.random.default_rng(50))


def test_one_name_serves_both_parts_and_their_object(lines):
    rows = lines.correlations(np.random.default_rng(0))
    assert min(value for row in rows.values() for value in row.values()) > 95


def test_a_cross_is_imagined_in_new_poses(lines):
    imagined, seen = (
        r["pixel correlation, %"] for r in lines.imagining(np.random.default_rng(0), 4).values()
    )
    assert imagined > 90 > 70 > seen


def test_crosses_are_told_apart_by_their_relations(lines):
    errors = lines.errors(np.random.default_rng(0), 10)
    assert errors["four steps"]["error, %"] < 10 < 80 < errors["relations off"]["error, %"]


def test_only_the_concepts_that_are_present_are_found(lines):
    pictures = [shapes.render(line, np.array([[0.3, 0.6, 0.4]]))[0] for line in shapes.lines()]
    vertical, horizontal, blank = lines.repertoire.see(np.array([*pictures, 0 * pictures[0]]))
    assert (vertical.concepts.tolist(), horizontal.concepts.tolist(), blank) == ([0], [1], None)
    with pytest.raises(InputError, match="not made of"):
        lines.cross.pose([vertical])
    with pytest.raises(InputError, match="'lighting'"):
        lines.repertoire.imagine(vertical, {"lighting": 0.1})
    with pytest.raises(InputError, match="no change"):
        lines.repertoire.named("x", 0, pictures[0], pictures[0])


def test_unusable_pictures_and_films_are_refused(lines):
    cross, rng = lines.cross.example, np.random.default_rng(0)
    part = lines.repertoire.vocabulary.find(cross.features[:1], cross.places[:1])
    for reason, call in {
        "rows of 1024": lambda: lines.repertoire.see(np.ones((32, 32))),
        "is finite": lambda: lines.repertoire.imagine(cross, {"x": np.nan}),
        "different episode": lambda: Film(np.eye(3), np.eye(3), np.array([0, 1, 1])),
        "no film": lambda: Repertoire.learn([], 3, rng),
        "a known concept": lambda: Whole.learn([cross], [None], rng),
        "all the object's parts": lambda: Whole.learn([cross], [part], rng),
    }.items():
        with pytest.raises(InputError, match=reason):
            call()


def test_episodes_are_matched_by_number_whatever_their_order():
    rng = np.random.default_rng(0)
    steps, stamps = rng.uniform(-0.1, 0.1, (2000, 1)), 10**15 + 7 * np.arange(2000)
    starts, order = rng.random((2, 2000, 1)), rng.permutation(2000)
    films = [
        Film(starts[0], starts[0] + steps, stamps),
        Film(starts[1], starts[1] - steps[order], stamps[order]),
    ]
    repertoire, ends = Repertoire.learn(films, 1, rng), np.array([[0.2], [0.8]])
    one, other = (np.diff(repertoire.pose(concept, ends)[:, 0]) for concept in (0, 1))
    assert one * other < 0
    assert abs(repertoire.votes[0, 0, 1, 0]) > 1000


ODD_NAME = "</script><b>'\"&"
# Sets sliders, and reports the centres of the vertical line (pink) and the horizontal (blue).
PROBE = """<script type="module">
const form = document.getElementById("lines"), canvas = form.querySelector("canvas");
while (canvas.width != 32) await new Promise(done => setTimeout(done, 20));
const centres = [[], ["together", 0], ["apart", 1]].map(([group, axis]) => {
  if (group) form.elements[group][axis].value = 0.3;
  form.dispatchEvent(new Event("input"));
  const { data } = canvas.getContext("2d").getImageData(0, 0, 32, 32);
  return [1, -1].map(way => {
    const inked = [...Array(1024).keys()].filter(n => way * (data[4 * n] - data[4 * n + 2]) > 40);
    return [n => n % 32, n => n >> 5].map(of => inked.reduce((sum, n) => sum + of(n), 0) / inked.length);
  });
});
document.body.innerHTML = `<output>${JSON.stringify(centres)}</output>`;
</script>"""


@pytest.fixture(scope="module")
def page(lines, tmp_path_factory):
    path, (heart, trial) = tmp_path_factory.mktemp("page") / "concepts.html", learn_heart(50)
    shown = shapes.render(shapes.lines()[0], np.array([[0.2, 0.5, 0.5], [0.8, 0.5, 0.5]]))
    repertoire = lines.repertoire.named(ODD_NAME, 0, *shown)
    write_concept_page(
        path, heart=heart, plots=trial.plots(), lines=repertoire, cross=lines.cross, tables={}
    )
    return path


def test_the_page_stands_alone_and_keeps_names_as_text(page):
    text = page.read_text()
    assert "&lt;/script&gt;&lt;b&gt;" in text
    assert not re.search("<b>|https?:|href=", text)


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_in_a_browser_the_sliders_move_the_lines_together_and_apart(page, tmp_path):
    probed = tmp_path / "probed.html"
    probed.write_text(page.read_text() + PROBE)
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --virtual-time-budget=20000 --dump-dom"
    flags += " --no-sandbox" * (os.geteuid() == 0)
    command = [
        "chromium",
        *flags.split(),
        f"--user-data-dir={tmp_path / 'profile'}",
        probed.as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    together, apart = np.diff(json.loads(re.search(r"<output>(\[.*?)</output>", dom)[1]), axis=0)
    assert together == pytest.approx(np.array([[3.3, 0], [3.3, 0]]), abs=1)
    assert apart[0, 1] < -2.5
    assert apart[1] == pytest.approx([0, 0], abs=0.7)
