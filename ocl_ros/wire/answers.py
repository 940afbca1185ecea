"""The response of ocl_ros/Ask."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ocl_ros.relations.questions.answers import Answer
from ocl_ros.values.scene import Node, SceneGraph
from ocl_ros.wire import common
from ocl_ros.wire.building import Fields


def answer_fields(answer: Answer, scene: SceneGraph) -> Fields:
    return {
        "message": answer.text,
        "confidence": answer.confidence,
        "header": common.header_fields(scene.stamp, scene.frame),
        "ids": np.array([node.id for node in answer.objects], np.uint32),
        "labels": [node.label for node in answer.objects],
        "poses": [_pose(node) for node in answer.objects],
    }


def _pose(node: Node) -> Fields:
    if node.extent is None:
        return common.NOWHERE
    yaw = node.extent.yaw if node.heading is None else node.heading
    pose: Fields = common.box_fields(replace(node.extent, yaw=yaw))["pose"]
    return pose
