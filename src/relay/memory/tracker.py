"""Reading a tracker: the README.md that holds a long workstream's phases, decisions and session log."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from relay.memory import tracker_outline
from relay.memory.tracker_outline import Heading, ListItem, Outline
from relay.memory.tracker_text import unescape

COMPLETED, CURRENT, PENDING = "completed", "current", "pending"
# What people call each section, the surest name first.
PHASES = ("status tracker", "phases", "progress tracker", "status", "progress", "plan", "roadmap")
DECISIONS = ("decisions made", "decisions", "key decisions", "decision log")
LOG = ("session log", "session logs", "sessions", "session history", "session notes")

_MOST_STATUS_SECTIONS = 10
_STATES = {
    COMPLETED: "completed?|done|finished",
    CURRENT: "current(?: phase)?|in[ -]progress|active|wip",
    PENDING: "pending|to ?do|not started|next|upcoming|planned",
}
_STATE_WORD = "|".join(f"(?P<{state}>{words})" for state, words in _STATES.items())
_MARKER = re.compile(
    rf"(?i)(?:(←|⬅\ufe0f?|<--?|<=|&lt;-)|[(\[—–✅✓✔]|\s--?\s)[\s*_]{{0,4}}(?:{_STATE_WORD})"
    r"(?(1)(?![^\W_])|(?:\W{1,4}\d[\d./-]*)?\W{0,6}$)"  # after an arrow any remark, else only a date
)
_TICK = re.compile("[✅✓✔☑]\ufe0f?")
_PHASE_TITLE = re.compile(r"(?i)\W*(?:phase|stage|milestone)\s")
_CHECKBOX = re.compile(r"(?s)\[([ xX]?)\](?:\s+(.*))?")


class Item(NamedTuple):
    text: str
    done: bool
    line: int  # counted from 0


class Phase(NamedTuple):
    title: str  # without its marker
    state: str  # completed, current or pending
    items: list[Item]
    line: int

    @property
    def done(self) -> int:
        return sum(item.done for item in self.items)

    @property
    def total(self) -> int:
        return len(self.items)

    @property
    def open_items(self) -> list[Item]:
        return [item for item in self.items if not item.done]


class Tracker(NamedTuple):
    title: str
    overview: str
    phases: list[Phase]
    decisions: list[str]

    @property
    def current(self) -> Phase | None:
        return next((phase for phase in self.phases if phase.state == CURRENT), None)

    @property
    def items(self) -> list[Item]:
        return [item for phase in self.phases for item in phase.items]


def parse(text: str) -> Tracker:
    outline = tracker_outline.read(text)
    title = next((heading.text for heading in outline.headings if heading.level == 1), "")
    span = section(outline, ("overview",)) or range(0)
    overview = "".join(outline.lines[span.start : span.stop]).strip().splitlines()
    decisions = [unescape(item.text) for item in decision_items(outline) if item.text]
    return Tracker(unescape(title), "\n".join(map(unescape, overview)), _phases(outline), decisions)


def section(outline: Outline, names: tuple[str, ...]) -> range | None:
    for heading in _named(outline, names):
        span = outline.span(heading)
        # The title of a project called "Sessions" is no section: the plan is under it.
        if heading != outline.headings[0] or not any(each.line in span for each in _named(outline, PHASES)):
            return span
    return None


def decision_items(outline: Outline) -> list[ListItem]:
    return [item for item in _within(outline, section(outline, DECISIONS) or range(0)) if not item.nested]


def _named(outline: Outline, names: tuple[str, ...]) -> list[Heading]:
    """The likeliest first. Letter case, numbering, emoji and punctuation make no difference."""
    found = [
        (names.index(name), heading.level, -heading.line, heading)
        for heading in outline.headings
        if (name := " ".join(re.findall(r"[^\W\d_]+", heading.text)).lower()) in names
    ]
    return [heading for *_, heading in sorted(found)]


def _within(outline: Outline, span: range) -> list[ListItem]:
    first, last = (bisect_left(outline.items, n, key=lambda item: item.line) for n in (span.start, span.stop))
    return outline.items[first:last]


def _phases(outline: Outline) -> list[Phase]:
    readings = (_phases_in(outline, spans) for spans in _places_for_phases(outline))
    phases = next(filter(None, readings), [])
    states = [phase.state for phase in phases]
    if CURRENT not in states and PENDING in states:
        first = states.index(PENDING)
        phases[first] = phases[first]._replace(state=CURRENT)
    return phases


def _phases_in(outline: Outline, spans: list[tuple[Heading, range]]) -> list[Phase]:
    phases = []
    for heading, span in spans:
        items = [
            Item(unescape(box[2] or ""), bool(box[1].strip()), item.line)
            for item in _within(outline, span)
            if (box := _CHECKBOX.fullmatch(item.text))
        ]
        title, state = _title_and_state(heading.text)
        if items or state or _PHASE_TITLE.match(title):
            finished = bool(items) and all(item.done for item in items)
            phases.append(Phase(title, state or (COMPLETED if finished else PENDING), items, heading.line))
    return phases


def _places_for_phases(outline: Outline) -> Iterator[list[tuple[Heading, range]]]:
    """The subsections of a status section; "Phase" headings anywhere; that section itself; any checklist."""
    statuses = _named(outline, PHASES)[:_MOST_STATUS_SECTIONS]
    log = section(outline, LOG) or range(0)
    candidates = [heading for heading in outline.headings if heading.line not in log]
    named = [heading for heading in candidates if _PHASE_TITLE.match(heading.text)]
    has_title = sum(heading.level == 1 for heading in named) == 1  # as in "# Phase 2 rollout"
    anywhere = _spans(outline, [heading for heading in named if heading.level > 1 or not has_title])
    for status in statuses:
        inside = outline.span(status)
        yield _spans(outline, [heading for heading in candidates if heading.line in inside])
        yield anywhere
        yield [(status, inside)]
    if not statuses:
        yield anywhere
        others = (log, section(outline, DECISIONS) or range(0))
        boxes = (item.line for item in outline.items if _CHECKBOX.fullmatch(item.text))
        if (first := next((n for n in boxes if not any(n in span for span in others)), None)) is not None:
            stop = min([span.start for span in others if span.start > first] + [outline.end])
            yield [(Heading(0, "Checklist", first), range(first, stop))]


def _spans(outline: Outline, headings: list[Heading]) -> list[tuple[Heading, range]]:
    """Of those headings that stand at the level of the phases."""
    named = [heading for heading in headings if _PHASE_TITLE.match(heading.text)]
    level = min((heading.level for heading in named or headings), default=0)
    bounds = [heading.line for heading in outline.headings if heading.level <= level] + [outline.end]
    ends = dict(pairwise(bounds))
    return [(h, range(h.line + 1, ends[h.line])) for h in headings if h.level == level]


def _title_and_state(text: str) -> tuple[str, str]:
    marker = _MARKER.search(text)
    state = (marker.lastgroup or "") if marker else COMPLETED if _TICK.search(text) else ""
    title = _TICK.sub("", text[: marker.start()] if marker else text).replace("**", "")
    return unescape(title.rstrip(" *_")), state
