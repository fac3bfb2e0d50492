"""A handover as Markdown. A closing comment holds what the text does not, so the file is a whole copy."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from relay.errors import RelayError
from relay.memory import handover, records
from relay.memory.handover import Environment, Handover
from relay.memory.records import Record
from relay.text import encodable, iso_time, one_line

HEADINGS = {
    "topic": "Topic",
    "next_steps": "Next steps",
    "blockers": "Blockers",
    "user_said": "What the user said",
    "decisions": "Decisions",
    "dead_ends": "Dead ends",
    "done": "Done",
    "files": "Key files",
    "tests": "Tests",
    "other": "Other notes",
    "tracker_text": "Tracker at the time",
}
_FOOTER = re.compile(r"^<!-- relay (\{.*\}) -->[ \t]*$", re.MULTILINE)


class Footer(NamedTuple):
    record: Record  # with the text left out
    project: str
    edited: bool
    text: str  # the file without the footer


def render(record: Record, project_id: str = "") -> str:
    text = readable(record)
    meta = {"id": record.id, "project": project_id, "digest": _digest(text), "record": _without_text(record)}
    return f"{text}\n\n<!-- relay {json.dumps(meta, separators=(',', ':'))} -->\n"


def readable(record: Record) -> str:
    content = handover.from_data(record.data)
    parts = [title(record)]
    for field, heading in HEADINGS.items():
        if body := _section(field, content):
            parts.append(f"## {heading}\n\n{body}")
    parts.append("\n".join(closing_lines(record)))
    return encodable("\n\n".join(parts))


def read_footer(text: str) -> Footer | None:
    """None for a file that relay did not write, or whose footer was damaged."""
    from relay.memory import validate  # late: msgspec is slow to import, and writing does not need it

    text = re.sub(r"\r\n?", "\n", text)
    for match in list(_FOOTER.finditer(text))[-1:]:
        rest = text[: match.start()] + text[match.end() :]
        try:
            meta = json.loads(match[1])
            record = validate.parse(records.encode(meta["record"]))._replace(id=str(meta["id"]))
            if record.kind == "handover":
                return Footer(record, str(meta["project"]), meta["digest"] != _digest(rest), rest)
        except (ValueError, KeyError, RecursionError, RelayError):
            break
    return None


def title(record: Record) -> str:
    return f"# Handover: {record.name}"


def closing_lines(record: Record) -> list[str]:
    environment = handover.from_data(record.data).environment
    facts = [f"Saved: {iso_time(record.saved_at)} by {one_line(record.author)}", *describe(environment)]
    return ["## Where it was saved", "", *(f"- {fact}" for fact in facts)]


def describe(environment: Environment) -> list[str]:
    facts = {
        "Branch": environment.branch,
        "Commit": environment.commit,
        "Directory": environment.directory,
        "Device": environment.device,
        "Uncommitted": ", ".join(environment.uncommitted),
    }
    return [f"{label}: {one_line(encodable(value))}" for label, value in facts.items() if value]


def entries(field: str, content: Handover) -> Sequence[str]:
    value = getattr(content, field)
    if field in handover.ITEM_FIELDS:
        return [f"[{item.id}] {item.text}" for item in value]
    return ([value] if value else []) if isinstance(value, str) else value


def bullet(text: str) -> str:
    """Indented, the text's own headings, lists and fences cannot end the item."""
    if re.fullmatch(r"[-\s]+", text.partition("\n")[0]):  # "- --" would be a rule
        return "-\n" + re.sub(r"(?m)^(?=.)", "  ", text)
    return "- " + re.sub(r"\n(?=.)", "\n  ", text)


def _section(field: str, content: Handover) -> str:
    texts = entries(field, content)
    if texts and field in ("other", "tracker_text"):
        return "\n".join(f"> {line}".rstrip() for line in texts[0].split("\n"))
    if texts and field in ("topic", "tests") and re.fullmatch(r"(?!\d+[.)])[^\W_][^\n:]*", texts[0]):
        return texts[0]
    return "\n".join(map(bullet, texts))


def _without_text(record: Record) -> dict[str, Any]:
    envelope: dict[str, Any] = json.loads(record.body)
    data = envelope["data"]
    for field in (*HEADINGS, "changes"):
        if field in handover.ITEM_FIELDS and field in data:
            data[field] = [{**item, "text": ""} for item in data[field]]
        else:
            data.pop(field, None)
    return envelope


def _digest(text: str) -> str:
    """Blind to spacing, which editors and mail change without anyone meaning to."""
    return records.identify(encodable(one_line(text)).encode())[:16]
