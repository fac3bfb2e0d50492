"""How much each line of a task's body counts. A bug report is mostly form, versions and set-up."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from relay.index import terms

_Kind = Literal["prose", "code", "setup", "form"]

_WORTH: dict[_Kind, float] = {"prose": 1, "code": 1, "setup": 0.2, "form": 0.1}
# People say what is wrong first. A term counts half after this many others, and never less than the floor.
_HALF_LIFE = 30
_FLOOR = 0.2
_FORM = r"#{1,6} .*|\*\*[^*]+\*\*:?|_No response_"
_COMMAND = r"(?:\$|sudo|git|cd|pip3?|python3?|npm|mkdir|docker|apt(?:-get)?|brew|bundle) "
_VERSION_OR_FIELD = r"(?<![\w.])v?\d+\.\d+|^[-*] [\w ]{1,30}:"
_MAX_SETUP_WORDS = 10


def stress(body: str) -> dict[str, float]:
    """For each term, its occurrences, each counted at what its place is worth."""
    found: dict[str, float] = defaultdict(float)
    seen = dict.fromkeys(_WORTH, 0)
    for kind, line in _lines(body):
        for term in terms.of_text(line):
            # A request that follows pasted code is still the first thing said.
            before = seen["prose"] + (0 if kind == "prose" else seen["code"])
            found[term] += _WORTH[kind] * max(_FLOOR, 1 / (1 + before / _HALF_LIFE))
            seen[kind] += 1
    return found


def _lines(body: str) -> Iterator[tuple[_Kind, str]]:
    is_fenced = is_comment = False
    for line in body.splitlines():
        text = " ".join(line.split())
        if text.startswith("```") and text.count("```") == 1:
            is_fenced = not is_fenced
            yield "code" if " " in text else "form", text  # a language's name, unless the code starts here
        elif is_comment or (text.startswith("<!--") and not is_fenced):
            is_comment = "-->" not in text
            yield "form", text
        elif not is_fenced and re.fullmatch(_FORM, text):
            yield "form", text
        elif _is_setup(text):
            yield "setup", text
        else:
            yield "code" if is_fenced or line.startswith(("    ", "\t", ">>>", '  File "')) else "prose", text


def _is_setup(text: str) -> bool:
    is_short = text.count(" ") < _MAX_SETUP_WORDS
    return bool(re.match(_COMMAND, text) or (is_short and re.search(_VERSION_OR_FIELD, text)))
