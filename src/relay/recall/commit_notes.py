"""Where each commit was made: in which agent session, and on which branch.

The post-commit hook's journal and git's reflog know, but not for ever, so `note_commits` keeps what they say.
"""

import contextlib
import os
import re
from sqlite3 import Connection
from typing import NamedTuple

from relay import files
from relay import project as projects
from relay.git import command as git
from relay.git import reflog
from relay.index.activity import Commit
from relay.memory import marks, store, workstreams
from relay.project import Project, file_key
from relay.text import encodable, one_line

JOURNAL = "session-commits"
# All kinds of work land on these, so they tell nothing about a commit. The empty name is no branch at all.
TRUNKS = ("", "main", "master", "trunk", "develop", "development", "dev")
_SESSION, _BRANCH = "commit session", "commit branch"
_FRESH_ENTRIES, _KEPT_ENTRIES = 300, 3_000  # of the reflog


class Origin(NamedTuple):
    workstream: str  # that of the session which made the commit
    branch: str


class Origins:
    """Writes nothing, and does not depend on `note_commits` having run."""

    def __init__(self, db: Connection, project: Project) -> None:
        made_here = reflog.ask_made_here(project.root, _FRESH_ENTRIES)
        branch = projects.branch(project) or ""
        self._project = project
        self._own = {} if branch in TRUNKS else dict.fromkeys(reflog.only_on(project.root, branch), branch)
        self._sessions = workstreams.choices(db, project.id, _SESSION) | _sessions(project)
        self._branches = workstreams.choices(db, project.id, _BRANCH) | _branches(made_here(branch))

    def of(self, commit: Commit) -> Origin:
        exact, lasting = _keys(commit.hash, commit.authored, commit.subject)
        session = self._sessions.get(exact) or self._sessions.get(lasting)
        made_on = self._branches.get(exact) or self._branches.get(lasting) or self._own.get(exact, "")
        return Origin(_workstream(self._project, session) if session else "", made_on)

    def known(self) -> tuple[set[str], set[int]]:
        """The hashes and the author times outside which `of` finds nothing."""
        keys = [key.partition(" ") for key in (*self._sessions, *self._branches, *self._own)]
        return {first for first, space, _ in keys if not space}, {
            int(first) for first, space, _ in keys if space
        }


def note_commits(project: Project) -> None:
    """For a background job, after a commit or at the start of a session."""
    if not project.is_git:
        return
    journal = os.path.join(project.index_dir, JOURNAL)
    with files.lock(f"{journal}.lock"):
        # Renamed first, so that a line which the hook adds meanwhile goes to a new file.
        if os.path.exists(journal) and not os.path.exists(f"{journal}.taken"):
            os.rename(journal, f"{journal}.taken")
        made_here = reflog.ask_made_here(project.root, _KEPT_ENTRIES)
        sessions, branches = _sessions(project), _branches(made_here(projects.branch(project)))
        with store.Reading() as db:
            kept = workstreams.choices(db, project.id, _SESSION)
            known = workstreams.choices(db, project.id, _BRANCH)
        # A session is often bound only later, by its first handover.
        sessions = {key: _settled(project, value) for key, value in {**kept, **sessions}.items()}
        rows = [(_SESSION, key, value) for key, value in sessions.items() if kept.get(key) != value]
        rows += [(_BRANCH, key, value) for key, value in branches.items() if known.get(key) != value]
        if rows:
            with store.Writing() as db:
                for row in rows:
                    workstreams.choose(db, project.id, *row)
        files.remove(f"{journal}.taken")


def _keys(commit: str, authored: int, subject: str) -> tuple[str, str]:
    """The second one outlasts a rebase, and an amend that keeps the subject."""
    return commit, f"{authored} {file_key(one_line(subject))}"


def _branches(made: list[reflog.Made]) -> dict[str, str]:
    return {
        key: encodable(each.branch) for each in made if each.branch not in TRUNKS for key in _keys(*each[:3])
    }


def _sessions(project: Project) -> dict[str, str]:
    """From the journal: the session's id, after a space."""
    text = ""
    for name in (f"{JOURNAL}.taken", JOURNAL):
        with contextlib.suppress(OSError):  # it only refines the grouping
            text += files.read_text(os.path.join(project.index_dir, name))
    by_commit = dict(re.findall(r"(?m)^([0-9a-f]{40,})( \S+)$", text)[-_KEPT_ENTRIES:])
    if not by_commit:
        return {}
    options = ("-z", "--no-walk", "--no-show-signature", "--ignore-missing", "--format=%H %at %B")
    entries = (entry.split(" ", 2) for entry in git.fields(project.root, "log", *options, *by_commit, "--"))
    return {
        key: by_commit[commit]
        for commit, authored, message in entries
        for key in _keys(commit, int(authored or 0), message.strip().partition("\n")[0])
    }


def _settled(project: Project, value: str) -> str:
    """A value is a workstream's name or, while the session is bound to none, a space and its id."""
    return (value.startswith(" ") and marks.bound_workstream(value[1:], project.id)) or value


def _workstream(project: Project, value: str) -> str:
    return _settled(project, value).partition(" ")[0]
