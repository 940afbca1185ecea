import re
from pathlib import Path

import pytest
from support import listed, mapped, thing

from ocl_ros.context.productions import Productions
from ocl_ros.context.stage import Context
from ocl_ros.values.configs import ContextConfig
from ocl_ros.values.errors import InputError

TASK = ("step", "start"), ("percept", "scene"), ("find", "nothing")


def scripted(model, *answers, task=TASK):
    asked, script = [], iter(answers)
    decision = model.decide(task, lambda request: asked.append(request) or next(script))
    return decision, [" ".join([kind, *dict(slots).values()]) for kind, slots in asked]


def test_they_attend_retrieve_decide_and_ask_to_look():
    model, chair = Productions({}), (("label", "chair"),)
    unsure, unseen = (("room", "cafe"), ("certainty", "unsure")), (("reason", "unseen"),)
    for _ in range(2):  # the second time by the remembered path
        decision, asked = scripted(model, chair, chair, None, unsure, None, unseen)
        assert asked == ["exemplar"] * 3 + ["blend", "place doubt", "place unseen"]
        assert (decision.task["room"], decision.task["look"]) == ("cafe", "unseen")
    decision, asked = scripted(model, chair, chair, None, (unsure[0], ("certainty", "sure")), None)
    assert len(asked) == 5
    assert "look" not in decision.task
    assert scripted(model, None, None, None, None)[0].task["room"] == "unknown"


def test_a_blank_scene_retrieves_no_room():
    decision, asked = scripted(
        Productions({}), None, None, task=(TASK[0], ("percept", "blank"), TASK[2])
    )
    assert (decision.task["room"], asked) == ("unknown", ["place doubt", "place unseen"])


def with_rules(memory, tmp_path, text, encoding="utf-8"):
    (tmp_path / "rules.yaml").write_text(text, encoding)
    return Context(ContextConfig(productions=str(tmp_path / "rules.yaml")), memory)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_manuals_productions_name_a_room_and_direct_the_gaze(memory, tmp_path, encoding):
    manual = (Path(__file__).parents[2] / "docs/context.md").read_text()
    context = with_rules(
        memory, tmp_path, re.search(r"```yaml\n(.*?)```", manual, re.S)[1], encoding
    )
    assert context(listed("bed", "nightstand", "pillow")).scene_class.label == "bedroom"
    answer = context(listed("bed", "bed", "bed", "nightstand", "pillow")).scene_class
    assert answer.label == "dormitory"
    assert "production several beds make a dormitory" in answer.evidence
    door = thing(3, "door", (2, 2, 1))
    assert (
        context(
            mapped([thing(1, "toilet", (0, 0, 0.4)), thing(2, "towel", (0, 1, 1)), door])
        ).world.look_at
        == door.extent.centre
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: [", "is not YAML"),
        ("- a", "must map each"),
        ("a: hello", "cannot use the production 'a'"),
        ("a: '=g> isa task stpe start ==> ~g>'", "has no slot stpe"),
        ("a: '=g> isa tusk ==> ~g>'", "isa must be one of"),
        ("a: '=g> isa task ==> +visual> isa place'", "only g and retrieval"),
        ("a: '=g> isa task ==> =g> isa task step start'", "'a' keeps firing"),
        ("a: '=g> isa task step start ==> =g> isa task step =nowhere'", "a production failed"),
        (
            "a: '=g> isa task step start ==> =g> isa task step x +retrieval> isa place reason y'",
            "not y",
        ),
    ],
)
def test_a_faulty_production_gets_one_line(memory, tmp_path, text, cause):
    with pytest.raises(InputError, match=cause) as fault:
        with_rules(memory, tmp_path, text)(listed("bed"))
    assert "\n" not in str(fault.value)
