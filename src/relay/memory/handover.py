"""What a handover holds."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Item(NamedTuple):
    """A decision or a dead end. It is carried from handover to handover until one retires it."""

    id: str
    text: str
    since: int  # the counter of the handover that brought it in
    by: str
    at: float


class Environment(NamedTuple):
    """Layer 2: true of one checkout only."""

    branch: str = ""
    commit: str = ""
    directory: str = ""
    device: str = ""
    uncommitted: Sequence[str] = ()
    named: Sequence[str] = ()  # paths in the text that were files of the project
    fingerprints: Mapping[str, str] = {}  # of the named and the uncommitted files, to tell later changes
    symbols: Mapping[str, str] = {}  # names in the text, and the file that defined each


class Draft(NamedTuple):
    """Layer 1 as its writer gives it."""

    topic: str = ""
    done: Sequence[str] = ()
    decisions: Sequence[str] = ()
    dead_ends: Sequence[str] = ()
    blockers: Sequence[str] = ()
    next_steps: Sequence[str] = ()
    user_said: Sequence[str] = ()
    files: Sequence[str] = ()
    tests: str = ""
    retires: Sequence[str] = ()
    other: str = ""  # Markdown that fits none of the above


class Handover(NamedTuple):
    topic: str = ""
    done: Sequence[str] = ()
    decisions: Sequence[Item] = ()
    dead_ends: Sequence[Item] = ()
    blockers: Sequence[str] = ()
    next_steps: Sequence[str] = ()
    user_said: Sequence[str] = ()
    files: Sequence[str] = ()
    tests: str = ""
    retires: Sequence[str] = ()  # ids of items, from this handover and those before it
    other: str = ""
    environment: Environment = Environment()
    source: str = "written"  # or: autosave, edited autosave, run, file
    tracker_path: str = ""  # relative to the project's root
    tracker_text: str = ""
    changes: Mapping[str, Any] = {}  # unfinished code that travels with it


# The sources of handovers that hold words from a transcript, which leave the machine only once shown.
QUOTING = ("autosave", "edited autosave")
ITEM_FIELDS = ("decisions", "dead_ends")


def from_data(data: Mapping[str, Any]) -> Handover:
    known = _known(Handover._fields, data)
    for field in ITEM_FIELDS:
        known[field] = [Item(**_known(Item._fields, item)) for item in data.get(field, ())]
    known["environment"] = Environment(**_known(Environment._fields, data.get("environment", {})))
    return Handover(**known)


def to_data(handover: Handover) -> dict[str, Any]:
    data = handover._asdict()
    for field in ITEM_FIELDS:
        data[field] = [item._asdict() for item in data[field]]
    data["environment"] = {key: value for key, value in handover.environment._asdict().items() if value}
    return {key: value for key, value in data.items() if value}


def as_draft(handover: Handover) -> Draft:
    """What a next handover must repeat in order to say the same; the rest is carried forward anyway."""
    carried = (*ITEM_FIELDS, "retires")
    return Draft(**{field: getattr(handover, field) for field in Draft._fields if field not in carried})


def own_text(handover: Handover, counter: int) -> list[str]:
    """Everything that the handover with this counter says itself, leaving out what it only carries."""
    items = [item.text for item in (*handover.decisions, *handover.dead_ends) if item.since == counter]
    lists = (handover.next_steps, handover.blockers, items, handover.done, handover.user_said, handover.files)
    texts = [handover.topic, *(text for texts in lists for text in texts), handover.tests, handover.other]
    return [text for text in texts if text]


def _known(fields: Sequence[str], data: Mapping[str, Any]) -> dict[str, Any]:
    return {field: data[field] for field in fields if field in data}
