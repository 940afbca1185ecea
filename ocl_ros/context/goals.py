"""What the robot has been asked to find."""

from __future__ import annotations

from ocl_ros.relations.questions.words import MOST_LETTERS, Nouns, split_words
from ocl_ros.values.errors import InputError


def goal_label(text: str, nouns: Nouns) -> str:
    """The first thing that a phrase such as "find a cup" names. An empty phrase is no goal."""
    if len(text) > MOST_LETTERS:
        raise InputError(f"a goal has at most {MOST_LETTERS} letters")
    words, found = split_words(text), ""
    for start in range(len(words)):
        named = (nouns(words[start:end]) for end in (start + 3, start + 2, start + 1))
        name = next((noun.label for noun in named if noun), "")
        if found and not name:
            break
        found = name or found  # in "an orange cup" and "a table lamp", the last noun is the thing
        if "_" in name:
            break
    if text.strip() and not found:
        raise InputError(
            f"{text!r} names nothing that can be seen; try 'find a cup', or an empty goal"
        )
    return found
