"""Text as a row of known phrases and nouns."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml

from ocl_ros.values.errors import InputError
from ocl_ros.values.labels import UNKNOWN, canonical

MOST_LETTERS = 500
_LONGEST = 8  # words in a phrase or a name
_PLURALS = {"person": "people", "mouse": "mice", "shelf": "shelves", "knife": "knives"}
_SINGULARS = {plural: name for name, plural in _PLURALS.items()} | dict.fromkeys(
    ("someone", "somebody", "anyone", "anybody"), "person"
)
_ENDINGS = ("ies$", "y"), ("ves$", "f"), ("s$", ""), ("es$", "")
_EXAMPLES = (
    "how many chairs are there?", "what is on the table?", "where is the nearest cup?",
    "which chair is closest to the door?", "is anyone facing the screen?", "what room is this?",
)  # fmt: skip


class UnanswerableError(InputError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"cannot answer: {reason}. Try: {' '.join(map(repr, _EXAMPLES))}")


@dataclass(frozen=True)
class Noun:
    name: str  # as it was said, but in the singular
    label: str  # empty for any object
    plural: bool


@dataclass(frozen=True)
class Token:
    part: str  # a heading of phrases.yaml, or `noun`, `room` or `number`
    meaning: str
    text: str
    noun: Noun | None = None


def split_words(text: str) -> list[str]:
    """An apostrophe is dropped, as it is from a taught name."""
    text = re.sub("['\u2019]", "", unicodedata.normalize("NFKC", text).lower())
    return re.findall(r"[^\W_]+", re.sub(r"\b(what|where|who|there|that)s\b", r"\1 is", text))


def plural_of(name: str) -> str:
    if name in _PLURALS or (name.endswith("s") and not name.endswith("ss")):
        return _PLURALS.get(name, name)
    return re.sub(r"(?<=[^aeiou])y$", "ie", name) + (
        "es" if re.search("(s|x|ch|sh)$", name) else "s"
    )


class Nouns:
    """Finds names in words, whatever their number or synonym. A `taught` name is no synonym."""

    def __init__(self, names: Iterable[str], taught: Collection[str] = ()) -> None:
        self._taught, names = taught, (*names, *taught)
        self._names = {"_".join(split_words(name)): name for name in names if name != UNKNOWN}

    def __call__(self, words: list[str]) -> Noun | None:
        *start, last = words
        forms = [last, _SINGULARS.get(last, last), *(re.sub(*ending, last) for ending in _ENDINGS)]
        for form in dict.fromkeys(forms):
            said = "_".join([*start, form])
            if known := self._names.get(said) or self._names.get(canonical(said)):
                name = known if said in self._names else said
                listed_plural = said not in self._names and said == plural_of(said)
                label = known if known in self._taught else canonical(known)
                return Noun(name, label, form != last or listed_plural)
        return None


def tokenise(text: str, things: Nouns, rooms: Nouns) -> list[Token]:
    if len(text) > MOST_LETTERS:
        raise InputError(f"a question has at most {MOST_LETTERS} letters")
    words, tokens, kinds = split_words(text), [], {"noun": things, "room": rooms}
    while words:
        for count in range(min(len(words), _LONGEST), 0, -1):
            if token := _token(words[:count], kinds):
                break
        else:
            raise UnanswerableError(f"{words[0]!r} is no thing or relation that is known")
        words = words[count:]
        if token.part != "filler":
            tokens.append(token)
    return tokens


def _token(words: list[str], kinds: dict[str, Nouns]) -> Token | None:
    text = " ".join(words)
    if text in phrases():
        part, meaning = phrases()[text]
        noun = Noun("thing", "", meaning == "many") if part == "thing" else None
        return Token("noun" if noun else part, meaning, text, noun)
    for part, nouns in kinds.items():
        if noun := nouns(words):
            return Token(part, noun.label, text, noun)
    return Token("number", text, text) if text.isdecimal() else None


@cache
def phrases() -> dict[str, tuple[str, str]]:
    parts = yaml.safe_load(Path(__file__).with_name("phrases.yaml").read_bytes())
    return {
        phrase: (part, meaning)
        for part, meanings in parts.items()
        for meaning, each in meanings.items()
        for phrase in each
    }
