"""Sr3D's sentences, put to `ask` word for word."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ocl_ros.relations.learned import RelationModel
from ocl_ros.relations.questions.answers import Asker
from ocl_ros.relations.questions.words import UnanswerableError
from ocl_ros.training.references import Reference
from ocl_ros.training.room_views import Layout
from ocl_ros.values.errors import InputError
from ocl_ros.values.scene import SceneGraph

_SIDES = ("left", "right", "front", "back")


def reference_scores(
    layouts: Sequence[Layout], references: Sequence[Reference], model: RelationModel
) -> dict[str, dict[str, float]]:
    """In percent, by relation. The first object of the answer must be the target."""
    scenes = {layout.name: SceneGraph(tuple(layout.nodes), frame="map") for layout in layouts}
    if missing := {reference.scan for reference in references} - set(scenes):
        raise InputError(f"the sentences speak of {min(missing)}, which is not among the layouts")
    askers = {
        scan: (Asker(scenes[scan], model), Asker(scenes[scan], None))
        for scan in {reference.scan for reference in references}
    }
    outcomes = defaultdict(list)
    for reference in references:
        ours, plain = (_first(asker, reference.sentence) for asker in askers[reference.scan])
        row = reference.relation
        if row in _SIDES:
            anchor = next(n for n in scenes[reference.scan].nodes if n.id == reference.anchors[0])
            row += ", no heading" * (anchor.heading is None)
        outcome = ours == reference.target, ours is None, plain == reference.target
        outcomes[row].append(outcome)
        outcomes["all"].append(outcome)
    return {
        row: {"sentences": len(outcomes[row])}
        | dict(
            zip(
                ("right", "no object", "right by rule alone"),
                100 * np.mean(outcomes[row], 0),
                strict=True,
            )
        )
        for row in sorted(outcomes)
    }


def _first(asker: Asker, sentence: str) -> int | None:
    try:
        return next((node.id for node in asker(sentence).objects), None)
    except UnanswerableError:
        return None
