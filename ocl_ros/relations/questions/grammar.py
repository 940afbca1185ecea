"""Tokens as a question. Every word must find a place, so that none is quietly ignored."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, replace

from ocl_ros.relations.changes import CHANGES
from ocl_ros.relations.questions.words import Noun, Token, UnanswerableError
from ocl_ros.values.scene import ANCHOR

HERE = "here"
RANKS = ("nearest", "farthest")


@dataclass(frozen=True)
class Clause:
    relation: str
    anchors: tuple[Description, ...]
    inverse: bool = False  # the anchor stands in the relation to what is described
    viewpoint: str = ""


@dataclass(frozen=True)
class Description:
    noun: Noun
    article: str = "any"  # or `all`, `the` or `which`
    number: int | None = None  # its id
    room: str = ""  # a kind of room, or HERE
    clauses: tuple[Clause, ...] = ()  # each narrows what those before it have left

    @property
    def single(self) -> bool:
        """It speaks of one thing."""
        return self.article in ("the", "which") and not self.noun.plural

    def saying(self, *clauses: Clause) -> Description:
        return replace(self, clauses=(*self.clauses, *clauses))


@dataclass(frozen=True)
class Question:
    kind: str  # an opener of phrases.yaml
    subject: Description
    other: Description | None = (
        None  # the far end of a distance; or all those of which it must be true
    )


ANYTHING = Description(Noun("thing", "", plural=True))
ANYONE = Description(Noun("person", "person", plural=True))
THE_ROBOT = Description(Noun("robot", "", plural=False), "the")


class Parser:
    def __init__(self, tokens: list[Token]) -> None:
        self._tokens = deque(tokens)
        self._faced: Description | None = None  # "facing the front of the desk, ..."

    def question(self) -> Question:
        self._viewpoint()
        if self._at("relative"):  # here, "who is" and "which is" ask
            text = self._tokens.popleft().text.split()[0]
            self._tokens.extendleft([Token("be", "be", "is"), Token("opener", text, text)])
        question = self._opening()
        if self._tokens:
            raise self._lost()
        return question

    def _opening(self) -> Question:
        kind = self._take("opener") or ("exists" if self._at("be") else "where")
        if kind == "room" or (kind == "which" and [t.text for t in self._tokens] == ["is", "this"]):
            return self._about_a_room()
        if kind in (*CHANGES, "changed"):
            return Question(kind, ANYTHING)
        if kind == "exists":
            return self._yes_or_no()
        if kind in ("where", "distance"):
            self._take("be")
            subject = self._description(joined=kind == "where")
            other = self._description() if self._take("to") or self._take("and") else THE_ROBOT
            self._take("be")
            if kind == "where" and other is not THE_ROBOT:
                raise UnanswerableError("ask about one thing at a time")
            return Question(kind, subject, other)
        if not self._tokens or kind == "that":
            raise self._lost()
        if kind == "who":
            return Question("which", self._predicate(ANYONE))
        if self._at("noun") or self._at("article") or self._at("rank"):
            subject = self._description()
            subject = replace(subject, article="which" if kind == "which" else "any")
        else:
            subject = ANYTHING
        return Question(kind, self._predicate(subject))

    def _about_a_room(self) -> Question:
        """ "What room is this?", or "which room is the cup in?"."""
        self._take("be")
        if all(
            t.text in ("this", "it", "i", "we", "you", "in") or t.part == HERE for t in self._tokens
        ):
            self._tokens.clear()
            return Question("room", ANYTHING)
        if self._tokens[-1].text == "in":
            self._tokens.pop()
        return Question("where", self._description())

    def _yes_or_no(self) -> Question:
        self._take("be")
        if (
            self._tokens
            and self._tokens[-1].part == "room"
            and self._tokens[0].text in ("this", "it")
        ):
            self._tokens.popleft()
            self._take("article")
            return Question("is_room", replace(ANYTHING, room=self._take("room")))
        bare = self._description(bare=True)
        every = bare.article == "all" or (bare.article == "the" and bare.noun.plural)
        return Question("exists", self._predicate(bare, ranking=False), bare if every else None)

    def _predicate(self, subject: Description, *, ranking: bool = True) -> Description:
        """What follows "which cups": "are on the table", "is the spoon in", "do you see"."""
        if self._at("opener", "exists"):
            self._tokens.popleft()
        self._take("be")
        if any(map(self._at, ("article", "robot", "noun"))) and self._tokens[-1].part == "relation":
            relation = self._tokens.pop().meaning
            return subject.saying(_clause(relation, (self._description(),), inverse=True))
        if subject is ANYTHING and self._at("article"):  # "what is the nearest thing?"
            return replace(self._description(), article="which")
        if self._at("article", "the") and len(self._tokens) > 1 and self._tokens[1].part == "rank":
            self._tokens.popleft()
        said = self._modified(subject)
        if not ranking and any(c.relation in RANKS for c in said.clauses[len(subject.clauses) :]):
            raise UnanswerableError("ask which one is the nearest or the farthest")
        return said

    def _viewpoint(self) -> None:
        seated = any(token.meaning == "after" for token in self._tokens)
        if self._at("viewpoint", "before") or (seated and self._tokens):
            self._tokens.popleft()  # or "facing", or "looking"
            self._faced = self._description(bare=True)
            self._take("viewpoint")

    def _description(self, *, bare: bool = False, joined: bool = True) -> Description:
        """`bare` stops after the noun, unless "that is" follows."""
        if self._faced and self._take("it"):
            return self._faced
        article, rank, room = self._take("article") or "any", self._take("rank"), self._take("room")
        if self._take("robot"):
            return THE_ROBOT
        if not self._at("noun") or (noun := self._tokens.popleft().noun) is None:
            raise self._lost()
        number = self._take("number")
        said = Description(
            noun, "the" if number else article, int(number) if number else None, room
        )
        origin = self._description() if rank and joined and self._take("to") else THE_ROBOT
        if not bare or self._at("relative"):
            said = self._modified(said, joined=joined)
        return replace(said, article="which").saying(Clause(rank, (origin,))) if rank else said

    def _modified(self, said: Description, *, joined: bool = True) -> Description:
        """With all that follows it. Superlatives choose among what the other clauses leave."""
        clauses: list[Clause] = []
        while True:
            before = len(self._tokens)
            if clauses and joined and self._joins_a_clause():
                self._tokens.popleft()
            self._take("relative")
            if room := self._take(HERE) or self._room():
                said = replace(said, room=room)
            elif clause := self._next_clause():
                clauses.append(clause)
            elif len(self._tokens) < before:
                raise self._lost()
            else:
                return said.saying(*sorted(clauses, key=lambda c: c.relation in RANKS))

    def _joins_a_clause(self) -> bool:
        follows = len(self._tokens) > 1 and self._tokens[1].part
        return self._at("and") and follows in ("relation", "rank", "side", "with", "relative")

    def _room(self) -> str:
        """ "In the kitchen"."""
        ahead = [self._tokens[n].part for n in range(min(len(self._tokens), 4))]
        if (
            not self._at("relation", "inside")
            or ahead[1:3] != ["article", "room"]
            or "noun" in ahead
        ):
            return ""
        self._tokens.popleft(), self._tokens.popleft()
        return self._take("room")

    def _next_clause(self) -> Clause | None:
        if side := self._take("side"):
            return Clause(side, (THE_ROBOT,))
        if rank := self._take("rank"):
            return Clause(rank, (self._description() if self._take("to") else THE_ROBOT,))
        if self._take("with"):
            anchor, relation = self._description(bare=True), self._take("relation")
            if not relation:
                raise self._lost()
            self._take("it")
            return _clause(relation, (anchor,), inverse=True)
        if not (relation := self._take("relation")):
            return None
        if relation == "near" and not self._tokens:
            return Clause(relation, (THE_ROBOT,))
        anchors = [self._description(joined=relation != "between")]
        if relation == "between":
            if not (self._at("and") or anchors[0].noun.plural):
                raise UnanswerableError("`between` needs two things")
            anchors.append(self._description() if self._take("and") else anchors[0])
        faced = self._faced is not None and self._faced.noun == anchors[0].noun
        if faced and self._faced:
            anchors[0] = self._faced
        return replace(_clause(relation, tuple(anchors)), viewpoint=ANCHOR * faced)

    def _at(self, part: str, meaning: str = "") -> bool:
        first = self._tokens[0] if self._tokens else None
        return first is not None and first.part == part and meaning in ("", first.meaning)

    def _take(self, part: str) -> str:
        """The next token's meaning, if it is such a part."""
        return self._tokens.popleft().meaning if self._at(part) else ""

    def _lost(self) -> UnanswerableError:
        if not self._tokens:
            return UnanswerableError("the question is incomplete")
        return UnanswerableError(f"{self._tokens[0].text!r} is not understood there")


def _clause(relation: str, anchors: tuple[Description, ...], *, inverse: bool = False) -> Clause:
    if inverse and relation == "between":
        raise UnanswerableError("`between` needs two things")
    if relation == "supporting":
        return Clause("on", anchors, not inverse)
    return Clause(relation, anchors, inverse)
