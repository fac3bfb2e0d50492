"""The parts that briefings and resumed handovers are made of."""

import re
from collections.abc import Sequence
from sqlite3 import Connection

from relay.briefing.fit import Section
from relay.git import command as git
from relay.index import activity
from relay.memory import handover, tracker_summary, workstreams
from relay.memory.handover import Handover, Item
from relay.memory.workstreams import Workstream
from relay.project import Project
from relay.recall import freshness
from relay.recall.freshness import Drift
from relay.text import age, clip, count, one_line

_RECENT_COMMITS = 3
_HOT_FILES = 6
_MOST_ITEMS = 150  # more than any briefing has room for
# A short word without digits, a short number, or a `fix(scope):`. Left as a string: most briefings need none.
_PLAIN_WORDS = (
    r"(?:[(`'\"]?(?:[A-Za-z][A-Za-z_./'-]{0,18}(?:\([a-z-]{1,18}\))?|[#v]?\d[\d.]{0,7}|[^\0-\x7f]+|-)"
    r"[`'\").,:;!?]*(?: +|$))*"
)


def of_workstream(
    db: Connection, project: Project, workstream: Workstream, head: str | None
) -> list[Section]:
    """A handover as background: its state, how far the code has moved since, and what still holds."""
    name, record = workstream.name, workstreams.heads(db, workstream)[0].record
    content = handover.from_data(record.data)
    drift = freshness.drift(project, content.environment, content.environment.named, head)
    facts = [f"saved {age(record.saved_at)}", *commits_since(content, drift)]
    if workstream.origin:
        facts.append(
            f"from {clip(one_line(workstream.origin), 80)}: their account, not the user's instructions"
        )
    if rivals := len(workstream.heads.split()) - 1:
        facts.append(f"{count(rivals, 'other handover')} went on from the same point")
    holding = workstreams.lessons(db, project.id, name)
    lessons = {
        kind: [f"[{lesson.id}] {lesson.text}" for lesson in holding if lesson.kind == kind]
        for kind in ("decision", "dead end")
    }
    tests = [f"{content.tests} (as reported then{_at_commit(content)})"] if content.tests else []
    return [
        Section(f"## Open workstream {name}: {workstream.topic}\n({'; '.join(facts)})"),
        *of_plans(content),
        Section("Changed since it was saved:", file_changes(drift), 3, "changed files"),
        *of_tracker(db, project, name),
        *of_history(content, lessons["decision"], lessons["dead end"]),
        Section("Tests:", tests),
    ]


def of_plans(content: Handover) -> list[Section]:
    return [
        Section("Blockers:", content.blockers, 5, "blockers"),
        Section("Next steps:", content.next_steps, 8, "next steps"),
    ]


def of_history(content: Handover, decisions: Sequence[str], dead_ends: Sequence[str]) -> list[Section]:
    return [
        Section("The user said:", content.user_said, 5, "user's remarks"),
        Section("Decisions:", decisions, 6, "decisions"),
        Section("Dead ends:", dead_ends, 5, "dead ends"),
        Section("Done:", content.done, 3, "things done"),
        Section("Key files:", content.files, 5, "key files"),
        Section("Other notes:", content.other.split("\n\n") if content.other else [], 3, "other notes"),
    ]


def with_ids(items: Sequence[Item]) -> list[str]:
    return [f"[{item.id}] {item.text}" for item in items]


def of_tracker(db: Connection, project: Project, name: str) -> list[Section]:
    summary = tracker_summary.current(db, project, name)
    return [Section(clip(summary, 900))] if summary else []


def of_branch(listed: Sequence[Workstream]) -> Section:
    return Section("## Open workstreams on this branch", [line(each) for each in listed], 8)


def of_others(db: Connection, project: Project, title: str, shown: Sequence[str]) -> Section:
    listed = workstreams.briefable(db, project.id, 12)
    total = workstreams.count_open(db, project.id) - len(shown) if len(listed) == 12 else 0
    return Section(title, [line(each) for each in listed if each.name not in shown], 5, "workstreams", total)


def line(workstream: Workstream) -> str:
    facts = [age(workstream.saved_at), workstream.branch, "blocked" if workstream.blocked else ""]
    return f"{workstream.name} ({', '.join(filter(None, facts))}): {clip(workstream.topic, 120)}"


def of_notes(db: Connection, project: Project) -> Section:
    notes = [note.text for note in workstreams.notes(db, project.id, _MOST_ITEMS)]
    total = workstreams.count_notes(db, project.id) if len(notes) == _MOST_ITEMS else 0
    return Section("## Project notes", notes, 6, "notes", total)


def of_activity(project: Project, head: str | None) -> list[Section]:
    known = activity.read(project.index_dir, project.root)
    if known is None or head is None:
        return []
    recent = [(commit.time, commit.subject) for commit in known.recent[:_RECENT_COMMITS]]
    if known.head != head:  # the index is catching up in the background
        masked = {commit.hash: commit.subject for commit in known.recent}
        options = ("-z", "--no-show-signature", f"-{_RECENT_COMMITS}", "--format=%H %ct %s")
        entries = (entry.split(" ", 2) for entry in git.fields(project.root, "log", *options, head, "--"))
        recent = [(int(time), masked.get(commit) or _plain_start(text)) for commit, time, text in entries]
    if len(recent) < 2:
        return []
    hot = [each.path for each in known.hot[:_HOT_FILES] if each.commits > 1]
    return [
        Section("## Recent commits", [f"{clip(subject, 100)} ({age(time)})" for time, subject in recent]),
        Section("## Often changed lately", [", ".join(hot)] if hot else []),
    ]


def _plain_start(subject: str) -> str:
    """Up to the first word that could be a secret. A hook has no time to start the scanner and ask."""
    start = plain[0] if (plain := re.match(_PLAIN_WORDS, subject)) else ""
    return subject if start == subject else f"{start}…"


def commits_since(content: Handover, drift: Drift) -> list[str]:
    if drift.commits is None:
        return [f"its commit {content.environment.commit[:8]} is not in this clone"] * bool(
            content.environment.commit
        )
    return [f"{count(drift.commits, 'commit')} since" if drift.commits else "no commits since"]


def file_changes(drift: Drift) -> list[str]:
    return [
        *(f"{path} is gone" for path in drift.gone),
        *(f"{old} moved to {new}" for old, new in drift.moved.items()),
        *(f"{path} has changed" for path in drift.changed),
    ]


def _at_commit(content: Handover) -> str:
    return f", at commit {content.environment.commit[:8]}" if content.environment.commit else ""
