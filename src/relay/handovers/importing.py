"""Reading what `relay export` wrote, and other tools' folders. The source is never changed."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from relay import leaks
from relay import project as projects
from relay.errors import RelayError, UsageError
from relay.handovers import export, importing_folders
from relay.memory import (
    copies,
    drafts,
    ledger,
    markdown,
    names,
    records,
    scrub,
    store,
    succession,
    traces,
    validate,
    workstreams,
)
from relay.memory.ledger import Author
from relay.memory.records import Record
from relay.project import Project
from relay.sync import target

MAX_BYTES = 300_000_000


@dataclass
class Report:
    added: Counter[str] = field(default_factory=Counter)  # by kind
    known: int = 0  # already here, or forgotten
    names: set[str] = field(default_factory=set)
    skipped: list[tuple[str, str]] = field(default_factory=list)  # what, and why
    left: list[str] = field(default_factory=list)  # other projects' folders

    def note(self, offered: int, added: list[Record]) -> None:
        self.added.update(record.kind for record in added)
        self.names.update(record.name for record in added if record.kind == "handover")
        self.known += offered - len(added)

    @contextmanager
    def skipping(self, what: str) -> Iterator[None]:
        try:
            yield
        except store.StoreError:
            raise
        except (RelayError, OSError) as error:
            self.skipped.append((what, str(error)))


def project_named_in(path: str) -> str | None:
    """The project that an exported file says it is from."""
    if not os.path.isfile(path):
        return None
    text = _read(path)
    if header := _header(text):
        return str(header.get("project", "")) or None
    footer = markdown.read_footer(text)
    return footer.project or None if footer else None


def import_file(project: Project, path: str, name: str | None) -> Report:
    text, report, author = _read(path), Report(), _author(project)
    header = _header(text)
    if header is None:
        footer = markdown.read_footer(text)
        if footer is None:
            _require_known_kind(path, text)
        name = _spelling(project, name or (footer.record.name if footer else _name_for(path)))
        _require_handover_size(text, footer)
        record = copies.take_in(author, name, text, own=False)
        report.note(1, [record] if record else [])
        return report
    if header["relay"] != export.VERSION:
        raise RelayError(f"{path} has the unknown format {header['relay']!r}.", "Upgrade relay.")
    if name:
        raise UsageError(f"{path} names its own workstream, so --name does not apply.")
    _take(author, _exported(path, text, header, report), report)
    return report


def import_sessions(project: Project, folders: dict[str, str], report: Report) -> None:
    """cc-relay's handovers, oldest first, so that each goes on from the one before."""
    author = _author(project)
    for name, folder in folders.items():
        name = _spelling(project, name if names.is_valid(name) else names.suggest(name))
        before = _heads(project, name)
        for saved_at, path in importing_folders.handover_files(folder):
            with report.skipping(path):
                record = copies.take_in(author, name, drafts.read(path), saved_at)
                report.note(1, [record] if record else [])
        _keep_newer_on_top(author, before, _heads(project, name))


def _heads(project: Project, name: str) -> list[Record]:
    with store.Reading() as db:
        return export.latest(db, project, name) if workstreams.get(db, project.id, name) else []


def _keep_newer_on_top(author: Author, before: list[Record], after: list[Record]) -> None:
    """History only grows at its end, so work that is newer than the archives is saved again after them."""
    if before and after != before and before[0].saved_at >= after[0].saved_at:
        parents = [record.node for record in after]
        with store.Reading() as db:
            again = [
                ledger.compose(
                    db,
                    author._replace(address=head.author),
                    "handover",
                    head.name,
                    head.data,
                    parents,
                    head.saved_at,
                )
                for head in before
            ]
        _take(author, again, Report())


def import_dot_relay(project: Project, folder: str) -> Report:
    """tedevH/Relay's decisions become notes, and its tasks become run records."""
    report, author = Report(), _author(project)
    entries = importing_folders.dot_relay_entries(folder, report.skipped)
    masked = [(kind, _masked(data), saved_at) for kind, data, saved_at in entries]
    with store.Reading() as db:
        composed = [
            ledger.compose(db, author, kind, "", data, (), saved_at) for kind, data, saved_at in masked
        ]
    arrivals = []
    for number, record in enumerate(composed):
        # Its node is named by what it says, so the same entry is never taken in twice.
        node = records.identify(records.encode({"kind": record.kind, "data": record.data}))
        envelope = {**json.loads(record.body), "replaces": node, "counter": record.counter + number}
        arrivals.append(validate.parse(records.encode(envelope)))
    _take(author, arrivals, report)
    return report


def _exported(path: str, text: str, header: dict[str, Any], report: Report) -> list[Record]:
    if "record" in header:
        try:
            return [_clean(records.encode(header["record"]))]
        except RelayError as error:
            raise RelayError(f"Cannot import {path}: {error.cause}.") from error
    lines = [(number, line) for number, line in enumerate(re.split(r"\r\n?|\n", text), 1) if line.strip()][1:]
    if isinstance(promised := header.get("records"), int) and len(lines) < promised:
        report.skipped.append(
            (f"the end of {path}", f"it is cut off after {len(lines)} of {promised} records")
        )
    found = []
    for number, line in lines:
        with report.skipping(f"{path}, line {number}"):
            found.append(_clean(line.strip().encode()))
    return found


def _clean(body: bytes) -> Record:
    """A record that held a secret is stored masked, in the same place in the history."""
    record = validate.parse(body)
    envelope = json.loads(body)
    masked = _masked(envelope)
    return (
        record if masked == envelope else validate.parse(records.encode({**masked, "replaces": record.node}))
    )


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        # Captured changes were scanned before they were packed.
        return {key: inner if key == "pack" else _masked(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_masked(inner) for inner in value]
    return (
        leaks.mask(value) if isinstance(value, str) and leaks.find(value.encode(errors="replace")) else value
    )


def _take(author: Author, arrivals: list[Record], report: Report) -> None:
    traces.erase_for_arrivals(author, arrivals)
    with store.Writing() as db:
        outcome = ledger.take(db, author, arrivals)
    copies.update(author.project, outcome)
    scrub.run_if_due()
    if any(record.kind == "forget" for record in outcome.added):
        target.drop_cache(author.project)
    report.note(len(arrivals), outcome.added)


def _read(path: str) -> str:
    if os.path.getsize(path) > MAX_BYTES:
        raise RelayError(
            f"{path} is over {MAX_BYTES // 1_000_000} MB.", "Prune the workstream, and export it again."
        )
    return drafts.read(path, MAX_BYTES)


def _header(text: str) -> dict[str, Any] | None:
    """The first JSON value of a file that relay exported."""
    try:
        value = json.JSONDecoder().raw_decode(text.lstrip())[0]
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) and "relay" in value else None


def _require_known_kind(path: str, text: str) -> None:
    """Any text at all parses as Markdown, so the file's name has to say that it is."""
    ending = os.path.splitext(path)[1].lower()
    if ending in (".json", ".jsonl", ".relay"):
        if not text.lstrip().startswith("{"):
            raise RelayError(f"{path} does not begin with a JSON object.", "Remove whatever comes before it.")
    elif ending not in (".md", ".markdown", ".txt"):
        raise RelayError(
            f"{path} is not Markdown, JSON or a bundle.", "If it is a handover, name it NAME.md."
        )


def _require_handover_size(text: str, footer: markdown.Footer | None) -> None:
    drafts.decode(text.encode(), records.MAX_BYTES if footer else drafts.MAX_BYTES)


def _name_for(path: str) -> str:
    folder, file = os.path.split(os.path.abspath(path))
    stem = os.path.splitext(file)[0]
    name = os.path.basename(folder) if re.fullmatch("latest-handover", stem, re.IGNORECASE) else stem
    return name if names.is_valid(name) else names.suggest(name)


def _spelling(project: Project, name: str) -> str:
    with store.Reading() as db:
        return succession.existing_spelling(db, project.id, names.require_valid(name))


def _author(project: Project) -> Author:
    return Author(project, projects.user(project))
