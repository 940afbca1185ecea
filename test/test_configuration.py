"""The launch files, the parameter file, the RViz layout and the docs agree with the nodes."""

import ast
import json
import re
from dataclasses import fields
from pathlib import Path

import pytest
import yaml

from ocl_ros.values.configs import DRIVERS, NODE_CONFIGS
from ocl_ros.values.settings import allowed

ROOT = Path(__file__).parents[1]
SETTINGS = {node: [s for c in configs for s in fields(c)] for node, configs in NODE_CONFIGS.items()}


def constants(file):
    body = ast.parse((ROOT / "launch" / file).read_text()).body
    named = [
        line for line in body if isinstance(line, ast.Assign) and isinstance(line.value, ast.Tuple)
    ]
    return {line.targets[0].id: ast.literal_eval(line.value) for line in named}


def test_the_parameter_file_lists_every_setting_with_its_default_and_meaning():
    text = (ROOT / "config/params.yaml").read_text()
    listed = {name: section["ros__parameters"] for name, section in yaml.safe_load(text).items()}
    assert listed == {
        f"/**/{node}": {s.name: s.default for s in specs} for node, specs in SETTINGS.items()
    }
    for spec in (spec for specs in SETTINGS.values() for spec in specs):
        assert spec.metadata["about"] in text
        assert allowed(spec.metadata) in text


def test_the_manual_lists_every_setting_likewise():
    rows = [
        f"| `{s.name}` | `{json.dumps(s.default)}` | {allowed(s.metadata)} "
        f"| {'yes' * s.metadata['live']} | {s.metadata['about']} |"
        for specs in SETTINGS.values()
        for s in specs
    ]
    page = (ROOT / "docs/parameters.md").read_text().partition("## Sharing")[0]
    assert re.findall(r"(?m)^\| `.*", page) == rows


def test_the_launch_file_starts_what_is_installed():
    launch = constants("robot.launch.py")
    assert launch["NODES"] == tuple(NODE_CONFIGS)
    assert launch["CAMERAS"] == ("auto", *DRIVERS)
    assert set(launch["SETTINGS"]) <= {spec.name for spec in SETTINGS["perception"]}
    installed = re.findall(r"scripts/(\w+)", (ROOT / "CMakeLists.txt").read_text())
    assert (
        sorted(installed)
        == sorted(p.name for p in (ROOT / "scripts").iterdir())
        == sorted(["ocl", *NODE_CONFIGS])
    )


def test_rviz_and_the_manual_show_the_topics_that_are_published():
    pytest.importorskip("rclpy")
    from ocl_ros.nodes import context, perception, scene_graph

    outputs = (
        perception.PerceptionNode.OUTPUTS
        | scene_graph.SceneGraphNode.OUTPUTS
        | context.ContextNode.OUTPUTS
    )
    layout = yaml.safe_load((ROOT / "config/ocl.rviz").read_text())["Visualization Manager"]
    shown = {
        d["Topic"]["Value"]: d["Class"].split("/")[1] for d in layout["Displays"] if "Topic" in d
    }
    assert shown == {
        f"/ocl/{t}": outputs[t][0].__name__ for t in constants("robot.launch.py")["TOPICS"]
    }
    manual = (ROOT / "docs/nodes.md").read_text()
    assert [topic for topic in outputs if f"`{topic}`" not in manual] == []


def test_the_manuals_links_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
        assert [link for link in links if not (page.parent / link).exists()] == []
