"""bAbI's stories (Weston et al., 2015), read from its zip file as arrays of words."""

from __future__ import annotations

import re
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np

from ocl_ros.values.errors import InputError

TASKS = range(1, 21)
SENTENCES = 20  # before the question, as in the paper
WORDS = 7  # in a sentence, without the stop words
_STOP_WORDS = frozenset(("a", "back", "is", "of", "the", "there", "to"))
ANSWER_WORDS = 3
_MOST_WORDS = 256  # an index is a byte
# The words of a line can swap roles in a story, and its answer follows.
_ALIKE = (
    "john daniel mary sandra bill fred jeff julie emily gertrude jessica winona",
    "bernhard brian greg julius lily antoine jason sumit yann",
    "bathroom bedroom garden hallway kitchen office cinema park school",
    "apple football milk",
    "frog lion rhino swan",
    "gray green white yellow",
)
_MOTIVES = 20  # the task in which the hungry go to the kitchen, so that places are not alike

Sentence = tuple[str, ...]


@dataclass(frozen=True)
class Stories:
    """The questions of every task, in the files' order. Words are indices, and 0 is no word."""

    words: Sequence[str]
    names: Sequence[str]  # of the tasks
    tasks: np.ndarray  # (n,) indices into `names`
    lines: np.ndarray  # (n, 1 + SENTENCES, WORDS) the question, then the latest sentence first
    answers: np.ndarray  # (n, ANSWER_WORDS)

    @classmethod
    def read(cls, archive: Path, split: str, words: Sequence[str] = ()) -> Stories:
        """With no `words`, the stories' own are used."""
        try:
            with zipfile.ZipFile(archive) as files:
                paths = [_find(files, task, split) for task in TASKS]
                texts = [_questions(files.read(path).decode()) for path in paths]
        except (zipfile.BadZipFile, zlib.error, ValueError) as error:
            raise InputError(f"{archive} is not a zip file of bAbI's tasks: {error}") from error
        stories = [story for text in texts for story in text]
        numbers = {line: n for n, line in enumerate(dict.fromkeys(chain([()], *stories)))}
        used = set(chain(*numbers))
        words = words or ["", *sorted(used)]
        if len(words) > _MOST_WORDS:
            raise InputError(f"{archive} has more than {_MOST_WORDS} different words")
        if unknown := used.difference(words):
            raise InputError(f"{archive} has a word that was not trained on: {min(unknown)!r}")
        index = {word: number for number, word in enumerate(words)}
        table = np.zeros((len(numbers), WORDS), np.uint8)
        for line, row in numbers.items():
            table[row, : len(line)] = [index[word] for word in line]
        rows = np.zeros((len(stories), 2 + SENTENCES), int)
        for row, story in enumerate(stories):
            rows[row, : len(story)] = [numbers[line] for line in story]
        return cls(
            words,
            [path.split("_")[-2].replace("-", " ") for path in paths],
            np.repeat(np.arange(len(texts)), [len(text) for text in texts]),
            table[rows[:, 1:]],
            table[rows[:, 0], :ANSWER_WORDS],
        )

    def casts(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """(tasks, count, words) ways to permute each task's own names, places and things."""
        casts = np.tile(np.arange(len(self.words), dtype=np.uint8), (len(TASKS), count, 1))
        for number, task in enumerate(TASKS):
            used = np.flatnonzero(np.bincount(self.lines[self.tasks == number].ravel())).tolist()
            for group in _ALIKE[:2] if task == _MOTIVES else _ALIKE:
                alike = [word for word in used if self.words[word] in group.split()]
                casts[number][:, alike] = rng.permuted(casts[number][:, alike], axis=1)
        return casts


def _find(files: zipfile.ZipFile, task: int, split: str) -> str:
    """The file of 10,000 training questions, or else the one of 1,000."""
    for folder in ("en-10k", "en"):
        for name in files.namelist():
            if re.fullmatch(rf"(.*/)?{folder}/qa{task}_[\w-]+_{split}\.txt", name):
                return name
    raise ValueError(f"it has no {split} file for task {task}")


def _questions(text: str) -> list[list[Sentence]]:
    """Each answer, its question, and the story backwards. Supporting facts are not read."""
    story: list[Sentence] = []
    questions = []
    for line in text.lower().splitlines():
        number, _, rest = line.partition(" ")
        if number == "1":
            story = []
        said, *answer = map(_words, rest.split("\t")[:2])
        if not 0 < len(said) <= WORDS or not all(0 < len(a) <= ANSWER_WORDS for a in answer):
            raise ValueError(f"a line has too few or too many words: {line[:60]!r}")
        if answer:
            questions.append([*answer, said, *story[: -SENTENCES - 1 : -1]])
        else:
            story.append(said)
    if len(questions) < 2:
        raise ValueError("a task has fewer than two questions")
    return questions


@lru_cache(maxsize=4096)
def _words(text: str) -> Sentence:
    return tuple(word for word in re.findall("[a-z]+", text) if word not in _STOP_WORDS)
