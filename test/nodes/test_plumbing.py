import queue
import subprocess
import sys
import threading

import pytest

from ocl_ros.nodes.parameter_names import check_names
from ocl_ros.nodes.worker import NewestWins
from ocl_ros.values.errors import InputError


def check(tmp_path, section, name):
    file = tmp_path / "params.yaml"
    file.write_text(f"{section}:\n  ros__parameters:\n    {name}: 1\n")
    check_names("perception", "/ocl/perception", [name], ["--params-file", str(file)])


@pytest.mark.parametrize(
    ("section", "name", "cause"),
    [
        ("/**/perception", "min_scor", "no parameter min_scor; did you mean min_score"),
        ("/**", "speed", "no parameter speed"),
        ("/ocl/perception", "expiry", "no parameter expiry; there are camera, "),
        ("perception", "threads", r"does not name /ocl/perception; write /\*\*/perception"),
        ("/**/percepton", "threads", "percepton in .* does not name"),
    ],
)
def test_a_near_miss_in_a_parameter_file_is_refused(tmp_path, section, name, cause):
    with pytest.raises(InputError, match=cause):
        check(tmp_path, section, name)


@pytest.mark.parametrize(
    ("section", "name"), [("/**", "expiry"), ("/**", "use_sim_time"), ("/amcl", "threads")]
)
def test_a_parameter_file_can_be_shared(tmp_path, section, name):
    assert check(tmp_path, section, name) is None


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-p", "rat:=2"], "there is no parameter rat; did you mean rate?"),
        (["-p", "rate:=fast"], "rate is 'fast', but takes a number"),
        (["--params-file", "params.yaml"], "there is no parameter min_confidense"),
        (["--params-file", "missing.yaml"], "missing.yaml"),
    ],
)
def test_a_node_with_a_bad_parameter_says_so_and_ends(tmp_path, arguments, cause):
    (tmp_path / "params.yaml").write_text(
        "/**/scene_graph:\n  ros__parameters: {min_confidense: 1}"
    )
    command = [sys.executable, "-m", "ocl_ros.nodes.spin", "scene_graph", "--ros-args", *arguments]
    result = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, timeout=60, check=False
    )
    assert result.returncode == 1
    assert cause in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr


def test_the_newest_item_wins_and_the_others_are_counted():
    taken, busy = queue.Queue(), threading.Event()
    worker = NewestWins(lambda item: (taken.put(item), busy.wait()))
    worker.put(0)
    assert taken.get() == 0
    for item in range(1, 6):
        worker.put(item)
    busy.set()
    assert (taken.get(), worker.dropped) == (5, 4)
    worker.close()


def test_an_item_is_held_until_its_interval_is_over():
    taken, interval = queue.Queue(), [1000.0]
    worker = NewestWins(taken.put, interval=lambda: interval[0])
    worker.put(0)
    assert taken.get() == 0
    worker.put(1)
    with pytest.raises(queue.Empty):
        taken.get(timeout=0.2)
    worker.put(2)
    interval[0] = 0
    assert (taken.get(), worker.dropped) == (2, 1)
    worker.close()
