"""One sync: take in what is new, send what is missing, and remove what was forgotten."""

import os
import random
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from relay import files, places
from relay import project as projects
from relay.errors import RelayError, UsageError
from relay.memory import copies, handover, ledger, records, scrub, store, traces, validate, workstreams
from relay.memory.ledger import Author
from relay.memory.records import Record
from relay.project import Project
from relay.sync import folder, remote, target, transport
from relay.sync.target import Target
from relay.sync.transport import Transport

_ATTEMPTS = 12
_BATCH_RECORDS = 2_000  # in one transaction, which every other relay waits for
_BATCH_BYTES = 32_000_000


class Skipped(NamedTuple):
    name: str
    reason: str


class Report(NamedTuple):
    received: Counter[str]  # by kind
    sent: Counter[str]
    removed: int
    withheld: list[str]  # ids of handovers that were made from an autosave and have not been shown
    skipped: list[Skipped]


class Holdings(NamedTuple):
    """What a sync would offer, for the user to see before the first one."""

    kinds: Counter[str]
    workstreams: list[str]
    with_changes: int


def resolve(project: Project, via: str) -> Target:
    if via in remote.remotes(project):
        return Target("remote", via, projects.normalise_url(remote.url(project, via)))
    path = os.path.realpath(os.path.expanduser(via))
    if not via or not os.path.isdir(path):
        known = ", ".join(remote.remotes(project)) or "none"
        raise UsageError(
            f"{via!r} is neither a git remote of this project nor a folder.",
            f"Its remotes: {known}. Add one with `git remote add`, or create the folder.",
        )
    if os.path.isfile(os.path.join(path, "HEAD")) and os.path.isdir(os.path.join(path, "objects")):
        raise UsageError(f"{path} is a git repository.", "Add it with `git remote add`, and give its name.")
    if project.is_git and os.path.commonpath([path, project.root]) == project.root:
        raise UsageError(f"{path} is inside the project.", "Give a folder that your other machines see.")
    return Target("folder", path, folder.place_for(project, path))


def remembered_target(project: Project) -> Target:
    """The target that the user agreed to, provided that it is still the same place."""
    agreed = target.remembered(project)
    if agreed is None:
        hint = "Run `relay sync --via REMOTE` or `relay sync --via FOLDER`."
        raise RelayError("Sync is not set up for this project.", hint)
    if agreed.kind == "folder":
        if not os.path.isdir(agreed.address):
            hint = f"Nothing is lost. Mount it, or start afresh with `relay sync --via {agreed.via}`."
            raise RelayError(f"The sync folder {agreed.address} is not there.", hint)
    elif agreed.via not in remote.remotes(project) or resolve(project, agreed.via) != agreed:
        hint = "Choose again with `relay sync --via REMOTE`."
        raise RelayError(f"The remote {agreed.via} no longer points to {agreed.address}.", hint)
    return agreed


def agree(project: Project, chosen: Target) -> None:
    if chosen.kind == "folder":
        folder.create(project, chosen.address)
    target.remember(project, chosen)


def holdings(project: Project) -> Holdings:
    with store.Reading() as db:
        kinds = db.execute("SELECT kind, count(*) FROM records WHERE project = ? GROUP BY 1", (project.id,))
        with_changes = """SELECT count(*) FROM records WHERE project = ? AND kind = 'handover'
            AND instr(body, CAST('"changes":{"' AS BLOB))"""
        return Holdings(
            Counter(dict(kinds)),
            [each.name for each in workstreams.every(db, project.id)],
            db.execute(with_changes, (project.id,)).fetchone()[0],
        )


def connect(project: Project, where: Target, *, unattended: bool = False) -> Transport:
    if where.kind == "remote":
        return remote.Remote(project, where.via, unattended=unattended)
    return folder.Folder(where.address)


def sync(
    project: Project,
    where: Target,
    *,
    unattended: bool = False,
    may_send: Callable[[Record], bool] | None = None,
) -> Report:
    """`may_send` shows the user a handover that was made from an autosave. Without it, those stay here."""
    place = connect(project, where, unattended=unattended)
    user = Author(project, projects.user(project))
    places.make_home()
    # Hand edits go along, and the copies of a sync that was killed half way are brought into line.
    copies.take_in_edits(project)
    approved: set[str] = set()
    report = _locked_exchange(user, place, approved)
    # The question is asked between two rounds, so that no lock is held while a person thinks.
    for record_id in report.withheld if may_send else ():
        with store.Reading() as db:
            found = workstreams.by_id(db, project.id, record_id)
        if found and may_send and may_send(found[0].record):
            approved.add(record_id)
    if not approved:
        return report
    last = _locked_exchange(user, place, approved)
    return last._replace(
        received=report.received + last.received,
        sent=report.sent + last.sent,
        removed=report.removed + last.removed,
    )


def _locked_exchange(user: Author, place: Transport, approved: set[str]) -> Report:
    received: Counter[str] = Counter()
    with files.lock(target.lock_file(user.project)):
        for attempt in range(_ATTEMPTS - 1):
            try:
                return _exchange(user, place, approved, received)
            except transport.OvertakenError:
                time.sleep(random.uniform(0, 0.05 * (attempt + 1)))
        return _exchange(user, place, approved, received)


def _exchange(user: Author, place: Transport, approved: set[str], received: Counter[str]) -> Report:
    project_id = user.project.id
    named = {name: transport.record_id(name) for name in place.names()}
    with store.Reading() as db:
        known = _live(db, project_id) | _forgotten(db, project_id)
    skipped = [Skipped(name, "it is not a record") for name, record_id in named.items() if not record_id]
    unknown = [name for name, record_id in named.items() if record_id and record_id not in known]
    nodes = _take(user, _batches(place, unknown, skipped), received)
    with store.Reading() as db:
        live = _live(db, project_id)
        # What the store once held, or has just refused, was forgotten or has given way to another version.
        gone = (known | nodes.keys() | _forgotten(db, project_id)) - live
        sent_before = {*nodes.values(), *named.values()}
        withheld, outgoing = [], {}
        for record_id in live.difference(named.values()):
            record = workstreams.by_id(db, project_id, record_id)[0].record
            if _quotes_the_user(record) and record.id not in approved and record.node not in sent_before:
                withheld.append(record)
            else:  # only the bytes are sent, and the decoded data is several times their size
                outgoing[record.id] = record._replace(data={})
    outgoing |= {link.id: link for link in map(_link, withheld) if link.id not in sent_before}
    # Forgetting goes first: a folder shows each file as soon as it is written.
    ordered = sorted(outgoing.values(), key=lambda record: (record.kind != "forget", record.counter))
    dead = [name for name, record_id in named.items() if record_id in gone]
    if ordered or dead:
        place.write({transport.file_name(record.id): record.body for record in ordered}, dead)
    sent = Counter(record.kind for record in ordered if record.kind != "link")
    skipped = sorted(each for each in skipped if named[each.name] not in gone)
    return Report(received, sent, len(dead), sorted(record.id for record in withheld), skipped)


def _take(user: Author, batches: Iterable[list[Record]], received: Counter[str]) -> dict[str, str]:
    """Returns the node of each record that was read, by its id."""
    project = user.project
    nodes: dict[str, str] = {}
    for batch in batches:
        traces.erase_for_arrivals(user, batch)
        with store.Writing() as db:
            outcome = ledger.take(db, user, batch)
        copies.update(project, outcome)
        received.update(record.kind for record in outcome.added if record.kind != "link")
        nodes |= {record.id: record.node for record in batch}
    scrub.run_if_due()
    return nodes


def _live(db: Connection, project_id: str) -> set[str]:
    return {row[0] for row in db.execute("SELECT id FROM records WHERE project = ?", (project_id,))}


def _forgotten(db: Connection, project_id: str) -> set[str]:
    return {row[0] for row in db.execute("SELECT id FROM forgotten WHERE project = ?", (project_id,))}


def _batches(place: Transport, names: Sequence[str], skipped: list[Skipped]) -> Iterator[list[Record]]:
    batch: list[Record] = []
    size = 0
    for name, body in place.read(names):
        try:
            batch.append(_checked(name, body))
        except RelayError as error:
            skipped.append(Skipped(name, error.cause))
            continue
        size += len(batch[-1].body)
        if len(batch) >= _BATCH_RECORDS or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _checked(name: str, body: bytes | RelayError) -> Record:
    if isinstance(body, RelayError):
        raise RelayError(body.cause)
    if records.identify(body) != transport.record_id(name):
        raise RelayError("it is incomplete or damaged; it will be taken once it is whole")
    return validate.parse(body)


def _quotes_the_user(record: Record) -> bool:
    return record.kind == "handover" and record.data.get("source") in handover.QUOTING


def _link(record: Record) -> Record:
    """A withheld handover's place in the history. Without it, its neighbours would look like rivals."""
    envelope = {"v": records.VERSION, "kind": "link", "name": record.name, "counter": record.counter}
    body = records.encode(
        {**envelope, "saved_at": 0, "parents": record.parents, "data": {"node": record.node}}
    )
    return records.decode(records.identify(body), body)
