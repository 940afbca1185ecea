import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score, jaccard_score
from support import ocl

from ocl_ros.benchmarks import scores
from ocl_ros.training.detections import Detections

IMAGE = {
    "annotations": [
        {"label": "chair", "bbox": [x, 0, 10, 10], "iscrowd": int(x == 40), "isthing": 1}
        for x in (0, 20, 40)
    ]
}


def chairs(*found):
    boxes = np.array([[x, 0, x + 10, 10] for x, _ in found], float)
    return [Detections(["chair"] * len(found), np.array([score for _, score in found]), boxes)]


def test_average_precision_on_a_worked_ranking():
    found = chairs((0, 0.9), (40, 0.85), (70, 0.8), (20, 0.7))
    precision = scores.average_precisions([IMAGE], found, ["chair", "sofa"])
    assert precision == pytest.approx({"chair": 100 * (51 + 50 * 2 / 3) / 101})


def test_calibration_counts_a_second_box_on_one_thing_as_wrong():
    assert scores.calibration_error([IMAGE], chairs((0, 0.5), (1, 0.5)), ["chair"]) == 0
    assert scores.calibration_error([IMAGE], chairs((0, 0.75), (20, 0.75)), ["chair"]) == 25


def test_mask_scores_ignore_the_names_of_ids():
    true = np.array([[0, 1, 1, 2, 2, 2]])
    assert scores.foreground_ari(true, np.array([[5, 5, 5, 3, 3, 3]])) == 1
    assert scores.mean_best_overlap(true, np.array([[5, 5, 5, 3, 3, 3]])) == pytest.approx(
        (2 / 3 + 1) / 2
    )


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2)), min_size=1, max_size=40))
def test_mask_scores_agree_with_scikit_learn(pixels):
    true, slots = np.array(pixels).T
    things = np.unique(true[true > 0])
    for named in (slots, np.array([7, 0, 3])[slots]):
        assert scores.ari(true, named) == pytest.approx(adjusted_rand_score(true, slots))
        expected = adjusted_rand_score(true[true > 0], slots[true > 0])
        assert scores.foreground_ari(true, named) == pytest.approx(
            expected if len(things) > 1 else np.nan, nan_ok=True
        )
    if len(things):
        best = [max(jaccard_score(true == n, slots == k) for k in set(slots)) for n in things]
        assert scores.mean_best_overlap(true, named) == pytest.approx(np.mean(best))


@pytest.mark.usefixtures("model")
def test_bench_speed_puts_the_pipeline_beside_detr(tour_bag):
    result = ocl("bench", "speed", "--bag", tour_bag, "--frames", 2, "--rounds", 1)
    assert result.returncode == 0, result.stderr
    head, _, detr, ours = (
        [cell.strip() for cell in line.split("|")[1:-1]] for line in result.stdout.splitlines()
    )
    assert head == ["", "frames/s", "x DETR", "peak MB"]
    assert (detr[0], detr[2], ours[0]) == ("DETR-ResNet-50", "1.0", "default")
