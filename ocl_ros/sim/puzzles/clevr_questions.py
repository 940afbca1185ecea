"""Questions in the manner of CLEVR's five families, from a grammar of our own."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple, TypeVar

from ocl_ros.sim.puzzles.clevr_scenes import ATTRIBUTES, DIRECTIONS, MOST, VALUES, Scene

T = TypeVar("T")
FAMILIES = ("count", "exist", "compare numbers", "query attribute", "compare attribute")
_SHARES = (0.24, 0.13, 0.09, 0.36, 0.18)
ANSWERS = ("no", "yes", *map(str, range(MOST + 1)), *VALUES)
HOPS = 2  # the most relations in a question
_DEPTHS = (1, 2, 2)  # the odds of 0, 1 and 2 of them
SETS = 2 * HOPS + 3  # on the way to an answer: two at each depth but the last, then the outermost

_NAMES = tuple(ATTRIBUTES)
_SYNONYMS = {value: (value,) for value in VALUES} | {
    "small": ("small", "tiny"),
    "large": ("large", "big"),
    "rubber": ("rubber", "matte"),
    "metal": ("metal", "metallic", "shiny"),
    "cube": ("cube", "block"),
    "sphere": ("sphere", "ball"),
    "left": ("left of", "to the left of"),
    "right": ("right of", "to the right of"),
    "front": ("in front of",),
    "behind": ("behind",),
    "thing": ("thing", "object"),
}
_COUNT = ("how many {} are there", "what number of {} are there", "what is the number of {}")
_EXIST = ("are there any {}", "are any {} visible")
_QUERY = ("what {0} is the {1}", "what is the {0} of the {1}", "the {1} has what {0}")
_MATCH = ("does the {1} have the same {0} as the {2}", "are the {1} and the {2} the same {0}")
_NUMBERS = (
    (operator.gt, ("are there more {} than {}", "is the number of {} greater than that of {}")),
    (operator.lt, ("are there fewer {} than {}", "is the number of {} less than that of {}")),
    (operator.eq, ("are there as many {} as {}", "is the number of {} equal to that of {}")),
)
_GLUE = "that is are with the same as both and either or"
_PHRASES = (
    *(_GLUE, *_NAMES, *_COUNT, *_EXIST, *_QUERY, *_MATCH),
    *(phrase for _, phrases in _NUMBERS for phrase in phrases),
    *(word for words in _SYNONYMS.values() for word in words),
    *(f"{word}s" for noun in ("thing", *ATTRIBUTES["shape"]) for word in _SYNONYMS[noun]),
)
WORDS = ("", *sorted({word for phrase in _PHRASES for word in phrase.split() if word.isalpha()}))


class Question(NamedTuple):
    text: str
    answer: str
    family: str
    hops: int
    sets: list[int]  # the objects that each description fits, innermost first; 0 if there is none


class _IllPosedError(Exception):
    """A description fits no object or several, or its relation adds nothing."""


def ask(scene: Scene, rng: Random) -> Question:
    """Yes and no are about equally likely."""
    while True:
        (family,), (depth,) = rng.choices(FAMILIES, _SHARES), rng.choices(range(HOPS + 1), _DEPTHS)
        unwanted = rng.choice(("no", "yes"))
        for _ in range(30):  # a small scene may hold no such question
            grammar = _Grammar(scene, rng.random)
            try:
                text, answer = getattr(grammar, family.replace(" ", "_"))(depth)
            except _IllPosedError:
                continue
            if answer != unwanted:
                return Question(text, answer, family, depth, grammar.sets)


class _Grammar:
    """Each rule returns its words beside what they mean, so that nothing needs parsing."""

    def __init__(self, scene: Scene, random: Callable[[], float]) -> None:
        self.scene, self.random = scene, random
        self.sets, self.side = [0] * SETS, 0  # `side` is 1 within the second of two descriptions
        self.everything = (1 << len(scene.objects)) - 1

    def note(self, hops: int, found: int) -> int:
        if hops < HOPS:
            self.sets[2 * hops + self.side] = found
        return found

    def outermost(self, first: int, second: int = 0) -> None:
        """The one or two sets that the answer is read from, and their union."""
        self.sets[-3:] = first, second, first | second

    def pick(self, options: Sequence[T]) -> T:
        return options[int(self.random() * len(options))]

    def count(self, hops: int) -> tuple[str, str]:
        if hops < HOPS and self.random() < 0.25:
            (first, some), (second, others) = self.two(self.several, hops)
            noun = self.pick(_SYNONYMS["thing"])
            words, found = f"{noun}s that are either {first} or {second}", some | others
        else:
            words, found = self.several(hops)
        self.outermost(found)
        return self.pick(_COUNT).format(words), str(found.bit_count())

    def exist(self, hops: int) -> tuple[str, str]:
        words, found = self.several(hops)
        self.outermost(found)
        return self.pick(_EXIST).format(words), ANSWERS[found > 0]

    def compare_numbers(self, hops: int) -> tuple[str, str]:
        (first, some), (second, others) = self.two(self.several, hops)
        self.outermost(some, others)
        holds, phrases = self.pick(_NUMBERS)
        answer = ANSWERS[holds(some.bit_count(), others.bit_count())]
        return self.pick(phrases).format(first, second), answer

    def query_attribute(self, hops: int) -> tuple[str, str]:
        name = self.pick(_NAMES)
        words, index = self.one(hops, name)
        self.outermost(1 << index)
        return self.pick(_QUERY).format(name, words), self.scene.objects[index][name]

    def compare_attribute(self, hops: int) -> tuple[str, str]:
        name = self.pick(_NAMES)
        (first, one), (second, other) = self.two(lambda share: self.one(share, name), hops)
        if one == other:
            raise _IllPosedError
        self.outermost(1 << one, 1 << other)
        answer = ANSWERS[self.scene.objects[one][name] == self.scene.objects[other][name]]
        return self.pick(_MATCH).format(name, first, second), answer

    def two(self, rule: Callable[[int], tuple[str, int]], hops: int) -> list[tuple[str, int]]:
        """Two descriptions that share the hops as evenly as they can."""
        share = (hops + (self.random() < 0.5)) // 2
        both = []
        for side, each in enumerate((share, hops - share)):
            self.side = side
            both.append(rule(each))
        self.side = 0
        if both[0][0] == both[1][0]:
            raise _IllPosedError
        return both

    def several(self, hops: int) -> tuple[str, int]:
        """Mostly modelled on an object in reach, or nearly every count would be 0."""
        clause, reach, used = self.clause(hops)
        model = self.member(reach if reach and self.random() < 0.7 else self.everything)
        values = [
            v for a, v in self.scene.objects[model].items() if a != used and self.random() < 0.3
        ]
        return f"{self.noun(values)}s{clause.format('are')}", self.note(
            hops, reach & self.having(values)
        )

    def one(self, hops: int, asked: str = "") -> tuple[str, int]:
        """A description that fits one object alone, without naming its `asked` attribute."""
        clause, reach, used = self.clause(hops)
        for _ in range(6 if reach and not (asked and used == asked) else 0):
            index = self.member(reach)
            named = self.scene.objects[index].items()
            values = [v for a, v in named if a not in (asked, used) and self.random() < 0.5]
            fits = self.having(values)
            if fits & reach == 1 << index and (not hops or fits & ~reach):
                self.note(hops, 1 << index)
                return self.noun(values) + clause.format("is"), index
        raise _IllPosedError

    def clause(self, hops: int) -> tuple[str, int, str]:
        """Its words, with a place for the verb; what it reaches; and the attribute that it uses."""
        if not hops:
            return "", self.everything, ""
        chance = self.random()
        if hops == 1 and chance < 0.3:
            name = self.pick(_NAMES)
            words, anchor = self.one(0, name)
            alike = self.scene.having[self.scene.objects[anchor][name]] & ~(1 << anchor)
            return f" with the same {name} as the {words}", alike, name
        if hops == 2 and chance < 0.3:
            (first, some), (second, others) = self.two(self.beside, 0)
            return f" that {{}} both {first} and {second}", some & others, ""
        words, reach = self.beside(hops - 1)
        return self.pick((" ", " that {} ")) + words, reach, ""

    def beside(self, hops: int) -> tuple[str, int]:
        direction, (words, anchor) = self.pick(DIRECTIONS), self.one(hops)
        reach = self.scene.related[direction][anchor]
        return f"{self.pick(_SYNONYMS[direction])} the {words}", reach

    def noun(self, values: list[str]) -> str:
        whole = values if values and values[-1] in ATTRIBUTES["shape"] else [*values, "thing"]
        return " ".join([self.pick(_SYNONYMS[value]) for value in whole])

    def having(self, values: list[str]) -> int:
        found = self.everything
        for value in values:
            found &= self.scene.having[value]
        return found

    def member(self, objects: int) -> int:
        return self.pick([index for index in range(MOST) if objects >> index & 1])
