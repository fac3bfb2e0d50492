"""Which recorded decisions, dead ends and notes bear on a task or on some files."""

import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress, count, filterfalse

from relay.index import terms
from relay.memory import store, workstreams
from relay.memory.workstreams import Lesson
from relay.project import Project
from relay.text import encodable

_MOST_WORDS = 40
_MOST_NAMES = 10  # with more, sieving the lessons by each name is slower than reading them
_MOST_NOTES = 5_000
_MOST_CANDIDATES = 500
_COMMON_NAMES = (
    "__init__.py",
    "index.js",
    "index.ts",
    "index.tsx",
    "main.go",
    "mod.rs",
    "lib.rs",
    "README.md",
)


def about_files(project: Project, paths: Iterable[str]) -> dict[str, list[Lesson]]:
    """Those that name a file come before those whose handover listed it as a key file."""
    paths = list(paths)
    wanted = set(paths)
    names = [encodable(os.path.basename(path)) for path in paths] if len(paths) <= _MOST_NAMES else []
    shared = "" if names else encodable(os.path.commonprefix(paths))  # noqa: RUF071 (any shared text will do)
    with store.Reading() as db:
        known = workstreams.lessons(db, project.id, holding=names, under=shared)
    named: dict[str, list[Lesson]] = {}
    listed: dict[str, list[Lesson]] = {}
    looks_like_a_path = re.compile(r"\.(?<=\w\.)\w|/").search
    key_files = _wanted_in({lesson.files for lesson in known}, wanted)
    for lesson in known:
        own = set(filter(looks_like_a_path, _mentions(lesson.text))) if looks_like_a_path(lesson.text) else ()
        for mention in own:
            named.setdefault(mention, []).append(lesson)
        for mention in key_files.get(lesson.files, ()):
            if mention not in own:
                listed.setdefault(mention, []).append(lesson)
    found = {}
    for path in paths:
        lessons = [lesson for name in _spellings(path) for lesson in named.get(name, ())] + listed.get(
            path, []
        )
        if lessons:
            found[path] = list(dict.fromkeys(lessons))
    return found


def about_task(project: Project, task: str, paths: Sequence[str] = (), limit: int = 8) -> list[Lesson]:
    """Best first. One shared word is chance; it takes two telling ones, or a word and a file."""
    wanted = list(dict.fromkeys(terms.of_text(task)))[:_MOST_WORDS]
    with store.Reading() as db:
        known = workstreams.lessons(db, project.id) + workstreams.notes(db, project.id, _MOST_NOTES)
    if not known:
        return []
    spellings = {name for path in paths[:5] for name in _spellings(path)}
    stems = [term[: max(3, len(term) - 1)] for term in wanted]
    spellings.update(os.path.join(project.root, path) for path in paths[:5])  # as agents often write them
    texts = [f"{lesson.text}\n{lesson.files}".lower() for lesson in known]
    about = _holding(texts, [os.path.basename(name).lower() for name in spellings], 1)
    candidates = [known[number] for number in about + _holding(texts, stems, 1 if len(stems) <= 2 else 2)]
    shared = {each: set(terms.of_text(each.text)).intersection(wanted) for each in candidates}
    spread = Counter(term for words in shared.values() for term in words)
    scores = {}
    for lesson, words in shared.items():
        # A word that most lessons hold tells little, but a small memory has no such words yet.
        score = sum(min(1, math.log1p((len(known) + 20) / spread[term]) / 2) for term in words)
        score += (
            2 if spellings & _mentions(lesson.text) else 1.5 if spellings & _mentions(lesson.files) else 0
        )
        if score >= min(1.5, len(wanted) * 0.5) and score:
            scores[lesson] = score
    return sorted(scores, key=scores.__getitem__, reverse=True)[:limit]


def _wanted_in(lists: set[str], wanted: set[str]) -> dict[str, set[str]]:
    """Lessons share lists of key files, and lists share lines, most of which are one bare path."""
    lines = set("\n".join(lists).split("\n"))
    not_bare = filterfalse(re.compile(r"\w[\w./-]*\w").fullmatch, lines)
    by_line = {line: {line} for line in lines & wanted}
    by_line |= {line: found for line in not_bare if (found := _mentions(line) & wanted)}
    telling = set(by_line)
    return {
        text: {path for line in own for path in by_line[line]}
        for text in lists
        if (own := telling.intersection(text.split("\n")))
    }


def _holding(texts: list[str], parts: list[str], fewest: int) -> list[int]:
    """A quick sieve: splitting text into words is slow, so only what might match goes through that."""
    hits: Counter[int] = Counter()
    for part in set(parts):
        hits.update(compress(count(), [part in text for text in texts]))
    return [number for number in sorted(hits) if hits[number] >= fewest][:_MOST_CANDIDATES]


def _mentions(text: str) -> set[str]:
    words = {word.rstrip(".") for word in re.findall(r"[^\s`'\"(),:;]+", text)}
    return {word.removeprefix("./") for word in (*words, *text.split("\n"))}


def _spellings(path: str) -> list[str]:
    name = os.path.basename(path)
    return [path] if name == path or name in _COMMON_NAMES else [path, name]
