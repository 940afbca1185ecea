"""The pyactr model: goal, buffers and productions, over our own declarative memory."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyparsing
import yaml
from simpy.core import EmptySchedule

from ocl_ros.values.errors import InputError
from ocl_ros.values.folders import PACKAGE

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # about its GUI, which is not used
    import pyactr

BUILT_IN = PACKAGE / "context/productions.yaml"
CHUNK_TYPES = {
    "task": "step percept find room certainty look",
    "exemplar": "label",
    "blend": "room certainty",
    "count": "label number",
    "place": "reason label",
}
_LATENCY = 0.05  # simulated seconds
_MOST_FIRINGS = 100  # in one update
_MOST_BYTES = 1_000_000
_MOST_PATHS = 20_000

Slots = tuple[tuple[str, str], ...]
Request = tuple[str, Slots]  # a chunk type, and the slots that are filled
Answer = Slots | None  # None is a retrieval failure


@dataclass(frozen=True)
class Decision:
    task: Mapping[str, str]  # the goal buffer, when no production matches any more
    fired: tuple[str, ...]


def read_productions(path: Path) -> dict[str, str]:
    if path.stat().st_size > _MOST_BYTES:
        raise InputError(f"{path} is larger than a file of productions may be (1 MB)")
    try:
        rules = yaml.safe_load(path.read_bytes()) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not YAML: {' '.join(str(error).split())}") from error
    if not isinstance(rules, dict) or not all(isinstance(rule, str) for rule in rules.values()):
        raise InputError(f"{path} must map each production's name to its text")
    return {str(name): rule for name, rule in rules.items()}


class _AskingBuffer(pyactr.declarative.DecMemBuffer):
    """A retrieval buffer whose requests are answered by a function."""

    ask: Callable[[Request], Answer]

    def retrieve(self, _: float, request: Any, variables: Any, *__: Any) -> tuple[Any, float]:
        bound = pyactr.utilities.check_bound_vars
        slots = _filled((name, bound(variables, value)) for name, value in request.removeunused())
        answer = self.ask((request.typename, slots))
        return None if answer is None else _chunk(request.typename, answer), _LATENCY


class Productions:
    def __init__(self, own: Mapping[str, str]) -> None:
        """The user's `own` are tried first, and replace built-in ones of the same name."""
        self._model = pyactr.ACTRModel()
        for name, slots in CHUNK_TYPES.items():
            self._model.chunktype(name, slots)
        self._buffer = self._model.set_retrieval("retrieval")
        self._buffer.__class__ = _AskingBuffer  # pyactr offers no way to install a buffer
        for name, text in (read_productions(BUILT_IN) | dict(own)).items():
            self._add(name, text, utility=int(name in own))
        self._paths: dict[tuple[Answer, ...], Request | Decision] = {}

    def decide(self, task: Slots, ask: Callable[[Request], Answer]) -> Decision:
        """Fires productions until none matches; `ask` answers their retrievals.

        The same answers always lead to the same next request, so a path that has been taken before
        is followed without pyactr, which takes a millisecond a production.
        """
        path: tuple[Answer, ...] = (task,)
        while isinstance(step := self._paths.get(path), tuple):
            path += (ask(step),)
        return step or self._run(task, iter(path[1:]), ask)

    def _run(
        self, task: Slots, given: Iterator[Answer], ask: Callable[[Request], Answer]
    ) -> Decision:
        if len(self._paths) > _MOST_PATHS:
            self._paths.clear()
        path: list[Answer] = [task]
        replay = list(given)

        def answer(request: Request) -> Answer:
            self._paths[tuple(path)] = request
            path.append(replay.pop(0) if replay else ask(request))
            return path[-1]

        self._buffer.clear()
        self._buffer.ask, self._buffer.state = answer, "free"
        self._model.goal.add(_chunk("task", task))
        self._model.goal.state = "free"
        fired = self._fire()
        goal = _filled(self._model.goal.pop()) if self._model.goal else ()
        self._model.decmem.clear()  # cleared buffers are harvested, and would pile up
        self._paths[tuple(path)] = decision = Decision(dict(goal), fired)
        return decision

    def _fire(self) -> tuple[str, ...]:
        simulation, fired = self._model.simulation(trace=False, gui=False), list[str]()
        try:
            while len(fired) < _MOST_FIRINGS:
                simulation.step()
                kind, _, name = simulation.current_event.action.partition(": ")
                fired += [name] * (kind == "RULE FIRED")
        except EmptySchedule:
            return tuple(fired)
        except pyactr.utilities.ACTRError as error:
            raise InputError(f"a production failed: {error}") from error
        raise InputError(f"the productions never stop: {fired[-1]!r} keeps firing")

    def _add(self, name: str, text: str, *, utility: int) -> None:
        try:
            _check_chunks(text)
            condition, action = self._model.productionstring(name, text, utility)["rule"]()
        except (pyactr.utilities.ACTRError, pyparsing.ParseException, ValueError) as error:
            raise InputError(f"cannot use the production {name!r}: {error}") from error
        for key in (*condition, *action):
            if key[1:] not in ("g", "retrieval") or key[0] not in "=?+~":
                raise InputError(f"the production {name!r} uses {key}>; only g and retrieval exist")
        # pyactr would build the chunks anew for each test.
        self._model.productions[name]["rule"] = lambda: (side for side in (condition, action))


def _check_chunks(text: str) -> None:
    """pyactr would add a mistyped chunk type or slot, for the whole process."""
    condition, _, action = pyactr.utilities.getrule().parse_string(text, parse_all=True)
    for sign, _, _, *pairs in (*condition, *action):
        slots = (
            {pair[0]: pair[1] for pair in pairs[0]} if pairs and sign in "=+" else {"isa": "task"}
        )
        kind = slots.pop("isa", None)
        if kind not in CHUNK_TYPES:
            raise ValueError(f"isa must be one of {', '.join(CHUNK_TYPES)}")
        if unknown := set(slots) - set(CHUNK_TYPES[kind].split()):
            raise ValueError(f"a {kind} has no slot {min(unknown)}; it has {CHUNK_TYPES[kind]}")


def _chunk(kind: str, slots: Slots) -> Any:
    """Values are given ready-made, so that pyactr does not parse a label as a pattern."""
    varval = pyactr.utilities.VarvalClass
    return pyactr.chunks.Chunk(kind, **{name: varval(value, None, (), ()) for name, value in slots})


def _filled(slots: Any) -> Slots:
    texts = ((name, getattr(value, "values", None)) for name, value in slots)
    return tuple(
        (name, text.strip("'\""))
        for name, text in texts
        if text not in (None, "None") and isinstance(text, str)
    )
