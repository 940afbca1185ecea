"""The commands and programs that the docs show."""

import os
import re
import shlex
import shutil
from pathlib import Path

import cv2
import pytest
import typer
import yaml
from support import ocl

from ocl_ros.camera.recordings import open_recording
from ocl_ros.cli.main import app
from ocl_ros.values.configs import CameraConfig

ROOT = Path(__file__).parents[1]
PAGES = {page.stem: page.read_text() for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"))}
NEED_MORE = ("bench", "train", "up", "play", "doctor")  # data, hours or a camera; tested elsewhere


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", PAGES[page])


def shown(page, program):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ")
    found = re.findall(rf"(?m)(?:^|; do ){program} (.*?)(?:; done)?$", lines)
    return [shlex.split(line, comments=True) for line in found]


def everywhere(program):
    return [words for page in sorted(PAGES) for words in shown(page, program)]


@pytest.mark.parametrize("words", everywhere("ocl"), ids=" ".join)
def test_each_command_has_the_options_that_it_is_shown_with(words):
    command, context = typer.main.get_command(app), None
    while words and words[0] in getattr(command, "commands", ()):
        context = typer.Context(command, context)
        command, words = command.commands[words[0]], words[1:]
    # The recipe for the head keeps some of its arguments in shell variables.
    more = ["set.json", "--work", "work"] * any(word in ("$REST", "$SETS") for word in words)
    assert command.make_context("ocl", [*words, *more], context).command is command


@pytest.mark.parametrize("words", everywhere("ros2 service call"), ids=" ".join)
def test_each_service_call_is_a_valid_request(words):
    services = pytest.importorskip("ocl_ros.srv", reason="ROS 2 is not installed")
    name, kind, request = words
    assert f"`{name.removeprefix('/ocl/')}`" in PAGES["nodes"]
    kind = getattr(services, kind.removeprefix("ocl_ros/srv/"))
    assert set(yaml.safe_load(request)) <= set(kind.Request.get_fields_and_field_types())


def test_a_first_session_runs_as_it_is_written(model, tour_bag, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("OCL_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    shutil.copytree(tour_bag, "path/to/bag")
    with open_recording(tour_bag, CameraConfig()) as sources:
        picture = next(iter(sources))().bgr
    for name in ("desk.jpg", "room.jpg"):
        cv2.imwrite(name, picture)
    pages = "getting-started", "questions", "context", "teaching"
    commands = [
        words for page in pages for words in shown(page, "ocl") if words[0] not in NEED_MORE
    ]
    assert {words[0] for words in commands} >= {"run", "ask", "teach", "teach-room", "forget"}
    for words in commands:
        result = ocl(*words)
        assert result.returncode == 0, (words, result.stderr)
    exec(blocks("commands", "python")[0], {})
    assert "chair" in capsys.readouterr().out


def test_the_help_loads_no_numerical_library():
    imports = ocl("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "typer" in imports
    assert "numpy" not in imports
