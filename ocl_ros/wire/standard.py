"""Our results as vision_msgs and visualization_msgs, for programs that know nothing of ours."""

from __future__ import annotations

from collections.abc import Iterable

from ocl_ros.values.labels import Distribution, best
from ocl_ros.values.scene import SceneGraph
from ocl_ros.values.slots import Slots
from ocl_ros.views.markers import Marker
from ocl_ros.wire.building import Fields
from ocl_ros.wire.common import box_fields, header_fields, vector_fields

_MARKER_TYPES = {"arrow": 0, "cube": 1, "lines": 5, "text": 9}
_DELETE_ALL = 3


def _results(scores: Distribution, pose: Fields) -> list[Fields]:
    ranked = sorted(scores.items(), key=lambda item: -item[1])
    return [
        {"hypothesis": {"class_id": label, "score": score}, "pose": {"pose": pose}}
        for label, score in ranked
        if score >= 0.2 * ranked[0][1]
    ]


def detections_fields(slots: Slots) -> Fields:
    header, detections = header_fields(slots.stamp, slots.camera), []
    for slot in slots.wholes:
        x0, y0, x1, y1 = slot.box
        centre = {"position": vector_fields(((x0 + x1) / 2, (y0 + y1) / 2))}
        box = {"center": centre, "size_x": x1 - x0, "size_y": y1 - y0}
        results = _results(slot.named(slot.primed), {})
        detections.append(
            {"header": header, "id": str(slot.track), "bbox": box, "results": results}
        )
    return {"header": header, "detections": detections}


def objects_fields(scene: SceneGraph) -> Fields:
    header, detections = header_fields(scene.stamp, scene.frame), []
    for node in scene.of_kind("object"):
        if box := box_fields(node.extent):
            # A taught name is not among the raw labels, and comes before them.
            scale = node.score / best(node.raw)[1]
            rest = {k: scale * share for k, share in node.raw.items() if k != node.label}
            scores = {node.label: node.score} | {k: min(s, node.score) for k, s in rest.items()}
            bbox, results = (
                {"center": box["pose"], "size": box["size"]},
                _results(scores, box["pose"]),
            )
            detections.append(
                {"header": header, "id": str(node.id), "bbox": bbox, "results": results}
            )
    return {"header": header, "detections": detections}


def markers_fields(markers: Iterable[Marker], frame: str, *, seconds: int = 0) -> Fields:
    """They replace all that was drawn before, for `seconds` or for ever."""
    header = header_fields(0, frame)  # with no stamp, RViz draws at the latest transform
    drawn = [
        {
            "header": header,
            "ns": marker.namespace,
            "id": marker.id,
            "type": _MARKER_TYPES[marker.shape],
            "pose": box_fields(marker.box)["pose"],
            "scale": vector_fields(marker.box.size),
            "color": dict(zip("rgba", (*marker.colour, marker.opacity), strict=True)),
            "lifetime": {"sec": seconds},
            "text": marker.text,
            "points": [vector_fields(point) for point in marker.points],
        }
        for marker in markers
    ]
    return {"markers": [{"header": header, "action": _DELETE_ALL}, *drawn]}
