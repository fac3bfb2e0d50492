"""From what the user typed after `resume` to one workstream, or to a list for them to pick from."""

import contextlib
import os
import re
import unicodedata

from relay import project as projects
from relay.git import repository
from relay.handovers import listing
from relay.handovers.listing import Choice
from relay.memory import (
    copies,
    drafts,
    ledger,
    markdown,
    marks,
    names,
    records,
    store,
    succession,
    workstreams,
)
from relay.project import Project

OFFERED = "offered"  # the mark that holds the numbered list that a session's user was last shown
_MOST_OFFERED = 20


def find(project: Project, wanted: str, session: str | None = None) -> Choice | list[Choice]:
    """An exact name gives its choice. A prefix gives a list, even of one: relay never guesses."""
    wanted = unicodedata.normalize("NFC", wanted)
    with contextlib.suppress(store.ReadOnlyError, OSError):  # a sandbox can still read what is stored
        _take_in_files(project, wanted)
    known = listing.choices(project)
    exact = [choice for choice in known if choice.name == wanted]
    exact = exact or [choice for choice in known if choice.name.casefold() == wanted.casefold()]
    if len(exact) == 1 and not exact[0].file:
        return exact[0]
    picked = offered(session, wanted)
    if by_number := [choice for choice in known if choice.name == picked]:
        return by_number[0]
    if not wanted:
        with store.Reading() as db:
            closed = {each.name for each in workstreams.every(db, project.id) if each.closed}
        known = [choice for choice in known if choice.name not in closed] or known
    if matches := listing.matching(known, wanted)[:_MOST_OFFERED]:
        if session:
            with contextlib.suppress(OSError):
                marks.write(session, OFFERED, "\n".join(choice.name for choice in matches))
        return matches
    raise listing.not_found(project, wanted)


def offered(session: str | None, reply: str) -> str | None:
    """The name that a number stands for, in the list that this session's user was shown."""
    number = re.fullmatch(r"#?([0-9]{1,2})[.)]?", reply.strip())
    shown = (marks.read(session, OFFERED) or "").split() if number and session else []
    return shown[int(number[1]) - 1] if number and 0 < int(number[1]) <= len(shown) else None


def accept(project: Project, choice: Choice) -> Project:
    """The user picked this one, which confirms that a file matched by name alone is this project's."""
    return take_in_file(project, choice.name, choice.file)[0] if choice.file else project


def take_in_file(project: Project, name: str | None, path: str) -> tuple[Project, str]:
    """Store someone's Markdown. With no name given, it comes from the file itself or from where it lies."""
    return take_in_text(project, name, drafts.read(path, records.MAX_BYTES), path)


def take_in_text(project: Project, name: str | None, text: str, path: str = "") -> tuple[Project, str]:
    footer = markdown.read_footer(text)
    if footer is None:
        drafts.decode(text.encode())  # only relay's own files, which carry their history, may be larger
    stem = os.path.splitext(os.path.basename(path))[0]
    place = os.path.basename(os.path.dirname(os.path.abspath(path))) if stem == "latest-handover" else stem
    name = name or (
        footer.record.name if footer else place if names.is_valid(place) else names.suggest(place)
    )
    store.require_writable()
    project = projects.pin(project)
    author = ledger.Author(project, projects.user(project))
    saved_at = os.path.getmtime(path) if os.path.isfile(path) else None
    with store.Reading() as db:
        name = succession.existing_spelling(db, project.id, names.require_valid(name))
    copies.take_in(author, name, text, saved_at, own=False)
    return project, name


def _take_in_files(project: Project, wanted: str) -> None:
    copies.take_in_edits(project)
    for choice in listing.dropped_elsewhere(project):
        if choice.name != wanted or not names.is_valid(wanted):
            continue
        with store.Reading() as db:
            stored = workstreams.get(db, project.id, wanted)
        if (stored is None or stored.saved_at < choice.saved_at - 1) and _is_about(
            project, choice.file, stored
        ):
            take_in_file(project, wanted, choice.file)


def _is_about(project: Project, path: str, stored: workstreams.Workstream | None) -> bool:
    """Whether more than a folder's name ties the file to this project."""
    text = drafts.read(path, records.MAX_BYTES)
    if footer := markdown.read_footer(text):
        return footer.project == project.id
    if stored and stored.origin == copies.FROM_A_FILE:  # the user confirmed an earlier version
        return True
    if re.search(rf"{re.escape(project.root)}(?![\w-])", text):
        return True
    hashes = re.findall(r"\b[0-9a-f]{7,40}\b", text)[:5] if project.is_git else []
    return any(repository.resolve(project.root, commit) for commit in hashes)
