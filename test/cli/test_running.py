"""`ocl run` under signals, with a bag to write, and within its cores."""

import json
import os
import signal
import subprocess
import threading
import time
from collections import defaultdict
from types import SimpleNamespace

import numpy as np
import pytest
from bagging import picture, plain_mcap, raw
from rosbags.highlevel import AnyReader
from support import OCL, ocl

from ocl_ros.camera.recordings import open_recording
from ocl_ros.perception.streams import encode_ahead
from ocl_ros.pipeline import Pipeline
from ocl_ros.values.configs import CameraConfig, PerceptionConfig
from ocl_ros.values.frame import SECOND, Frame
from ocl_ros.values.scene_file import read_scene
from ocl_ros.wire.result_bag import KINDS
from ocl_ros.wire.sight import sight_messages

pytestmark = pytest.mark.usefixtures("model")


def recorded(path):
    """Read by the definitions that the bag itself holds, as a viewer would."""
    messages = defaultdict(list)
    with AnyReader([path]) as reader:
        for connection, _, data in reader.messages():
            message = reader.deserialize(data, connection.msgtype)
            messages[connection.topic.removeprefix("/ocl/")].append((message, bytes(data)))
    return messages


def test_a_recorded_bag_holds_every_topic_and_changes_no_result(tour_bag, tmp_path):
    for out, more in (("a", []), ("b", ["--record", tmp_path / "b/bag"])):
        assert ocl("run", tour_bag, "--preset", "fast", "--out", tmp_path / out, *more).stdout
    assert (tmp_path / "a/scene.json").read_bytes() == (tmp_path / "b/scene.json").read_bytes()
    messages, scene = recorded(tmp_path / "b/bag"), read_scene(tmp_path / "a/scene.json")
    # Only a large map has the first, and only a model of pixels the others.
    absent = {"vicinity", "reconstruction", "slot_reconstructions"}
    assert set(messages) == set(KINDS) - absent
    assert len(messages["slots"]) == len(messages["overlay"]) == len(messages["/tf"]) == 45
    assert [n.id for n in messages["scene_graph"][-1][0].nodes] == [n.id for n in scene.nodes]
    assert messages["scene_class"][-1][0].label == scene.of_kind("room")[0].label
    assert "never overwritten" in ocl("run", tour_bag, "--record", tour_bag).stderr

    serialization = pytest.importorskip("rclpy.serialization")
    from ocl_ros.nodes import context, perception, scene_graph

    for node in (perception.PerceptionNode, scene_graph.SceneGraphNode, context.ContextNode):
        for topic in node.OUTPUTS.keys() - absent - {"highlights"}:  # which answers a question
            kind = node.OUTPUTS[topic][0]
            ours, data = messages[topic][-1]
            theirs = serialization.deserialize_message(data, kind)
            assert KINDS[topic].endswith(f"/{kind.__name__}")
            if hasattr(ours, "header"):
                assert theirs.header.stamp.sec == ours.header.stamp.sec > 0


def blank(count):
    pixels = raw("bgr8", np.zeros((6, 8, 3), np.uint8))
    return [picture("/image", SECOND + n * SECOND // 10, pixels) for n in range(count)]


@pytest.mark.parametrize("signals", [[signal.SIGINT] * 2, [signal.SIGTERM]])
def test_an_interrupted_run_keeps_what_it_has(tmp_path, signals):
    source, out = plain_mcap(tmp_path / "long", blank(5000)), tmp_path / "out"
    command = [*OCL, "run", source, "--preset", "fast", "--out", out, "--record", out / "bag"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline().startswith("Input")
        for number in signals:
            process.send_signal(number)
        log = process.communicate(timeout=60)[1]
    assert process.returncode == 0
    assert "interrupted" in log
    assert "Traceback" not in log
    summary = json.loads((out / "run.json").read_text())
    assert summary["partial"]
    assert 0 < summary["frames"] == len(recorded(out / "bag")["slots"]) < 5000
    assert read_scene(out / "scene.json").of_kind("room")
    assert (out / "report.html").exists()


def test_a_cut_bag_is_called_partial_and_an_input_is_never_overwritten(tmp_path):
    source = plain_mcap(tmp_path / "cut", blank(60))
    os.truncate(source, source.stat().st_size * 6 // 10)
    assert "the bag is partial" in ocl("run", source, "--preset", "fast", "--out", tmp_path).stderr
    assert json.loads((tmp_path / "run.json").read_text())["partial"]
    source.symlink_to(source.replace(tmp_path / "scene.json"))
    assert "would overwrite" in ocl("run", source, "--out", tmp_path).stderr


@pytest.mark.parametrize("threads", [1, 3])
def test_no_more_work_runs_at_once_than_there_are_threads(threads, monkeypatch):
    monkeypatch.setattr("ocl_ros.perception.runtimes._available_cores", lambda: 8)
    busy, counts = set(), []

    def work(result):
        busy.add(threading.get_ident())
        time.sleep(0.002)
        counts.append(len(busy))
        busy.remove(threading.get_ident())
        return result

    stage = SimpleNamespace(
        config=PerceptionConfig(threads=threads), runtime=SimpleNamespace(batch=1), encode=work
    )
    sources = [lambda n=n: n for n in range(40)]
    assert [work(n) for n in encode_ahead(stage, sources, lanes=threads)] == list(range(40))
    assert max(counts) <= threads


def test_the_doctor_names_the_cure_for_an_empty_or_a_damaged_cache(model, tmp_path):
    environment = os.environ | {"OCL_CACHE": str(tmp_path)}
    for cure in ("run `ocl fetch`, or copy", "delete it and run `ocl fetch`"):
        result = ocl("doctor", "--seconds", 0, env=environment)
        assert result.returncode == 1
        assert [cure in line for line in result.stdout.splitlines() if "FAIL" in line] == [True]
        for file in model.head_onnx.parent.iterdir():
            (tmp_path / file.name).write_text("cut short")


def test_a_frame_that_exhausts_the_gpu_is_skipped_and_the_graph_kept(model, tour_bag):
    torch = pytest.importorskip("torch")
    from ocl_ros.perception.torch_runtime import TorchRuntime

    def exhaust(*_, **__):
        raise torch.cuda.OutOfMemoryError

    runtime = TorchRuntime(model, "cpu", half=False)
    pipeline = Pipeline(PerceptionConfig(preset="fast"), runtime=runtime)
    with open_recording(tour_bag, CameraConfig()) as recording:
        sources = list(recording)[:6]
    list(pipeline.run(sources[:5]))
    before, runtime._encode = pipeline.scene(), exhaust
    assert [str(result) for result in pipeline.run(sources[5:])] == ["the GPU is out of memory"]
    assert pipeline.scene() is before
    assert before.of_kind("object")


def test_nothing_is_drawn_that_nobody_wants(monkeypatch):
    sight = Pipeline(PerceptionConfig(preset="fast")).step(Frame(np.zeros((6, 8, 3), np.uint8)))
    monkeypatch.delattr(type(sight), "slot_image")
    assert [topic for topic, _ in sight_messages(sight, lambda _: False)] == ["slots"]


def test_the_libraries_pools_are_confined():
    code = (
        "import cv2, scipy.linalg, threadpoolctl, ocl_ros.values.pools as pools; pools.confine_pools();"
        "print({cv2.getNumThreads(), *(p['num_threads'] for p in threadpoolctl.threadpool_info())})"
    )
    assert subprocess.check_output([OCL[0], "-c", code], text=True) == "{1}\n"
