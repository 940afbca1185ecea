"""The pyactr model: goal, buffers and productions, over our own declarative memory."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from simpy.core import EmptySchedule

from ocl_ros.values.labels import UNKNOWN, Distribution, best

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # about its GUI, which is not used
    import pyactr

_SURE = 0.7
_GUESS = 0.15  # a blend with no room above this is a retrieval failure
_LATENCY = 0.05  # simulated seconds

_PRODUCTIONS = {
    "nothing to go on": """
        =g> isa recognise step start percept blank
        ==> =g> isa recognise step look""",
    "recall rooms like this one": """
        =g> isa recognise step start percept ~blank
        ==> =g> isa recognise step recall
        +retrieval> isa blend""",
    "name the room": """
        =g> isa recognise step recall
        =retrieval> isa blend room =room certainty sure
        ==> =g> isa recognise step done room =room
        ~retrieval>""",
    "name it, and look for more": """
        =g> isa recognise step recall
        =retrieval> isa blend room =room certainty unsure
        ==> =g> isa recognise step look room =room
        ~retrieval>""",
    "nothing like it comes to mind": """
        =g> isa recognise step recall
        ?retrieval> state error
        ==> =g> isa recognise step look""",
}


@dataclass(frozen=True)
class Decision:
    room: str
    look: bool  # whether to ask for a closer look


class _BlendingBuffer(pyactr.declarative.DecMemBuffer):
    """A retrieval buffer whose requests are answered by a blend."""

    blend: Callable[[], Distribution]

    def retrieve(self, *_: Any) -> tuple[Any, float]:
        room, share = best(self.blend())
        certainty = "sure" if share >= _SURE else "unsure"
        chunk = pyactr.makechunk("blended", "blend", room=f"'{room}'", certainty=certainty)
        return chunk if share >= _GUESS else None, _LATENCY


class RoomModel:
    def __init__(self) -> None:
        self._model = pyactr.ACTRModel()
        self._model.chunktype("recognise", "step percept room")
        self._model.chunktype("blend", "room certainty")
        self._buffer = self._model.set_retrieval("retrieval")
        self._buffer.__class__ = _BlendingBuffer  # pyactr offers no way to install a buffer
        for name, production in _PRODUCTIONS.items():
            self._model.productionstring(name, production)

    def decide(self, blend: Callable[[], Distribution], *, blank: bool) -> Decision:
        """Runs the productions until none fires. They call `blend` if they want a retrieval."""
        self._buffer.blend, self._buffer.state = blend, "free"
        percept = "blank" if blank else "scene"
        self._model.goal.add(
            pyactr.makechunk("goal", "recognise", step="start", percept=percept, room=UNKNOWN)
        )
        simulation = self._model.simulation(trace=False, gui=False)
        with contextlib.suppress(EmptySchedule):
            while True:
                simulation.step()
        goal = self._model.goal.pop()
        self._model.decmem.clear()  # cleared buffers are harvested, and would pile up
        return Decision(str(goal.room).strip("'"), look=str(goal.step) == "look")
