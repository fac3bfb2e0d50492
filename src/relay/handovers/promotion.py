"""What `relay handover NAME` saves when it is given no draft. An autosave never displaces written text."""

from typing import NamedTuple

from relay.autosave import promote
from relay.errors import RelayError
from relay.memory import copies, handover, store, succession, workstreams
from relay.memory.handover import Draft, Handover
from relay.project import Project
from relay.recall import freshness


class Promoted(NamedTuple):
    draft: Draft
    source: str
    is_repeat: bool = False  # no session has done anything since the latest handover


def draft_for(project: Project, name: str, session: str | None) -> Promoted:
    with store.Reading() as db:
        name = succession.existing_spelling(db, project.id, name)
        workstream = workstreams.get(db, project.id, name)
    if workstream is None:
        return Promoted(promote.as_draft(promote.sessions_for(project, session, name)), "autosave")
    copies.take_in_edits(project, [name])
    with store.Reading() as db:
        latest = workstreams.latest(db, project.id, "handover", name, 1)[0].record
    earlier = handover.from_data(latest.data)
    try:
        chain = promote.sessions_for(project, session, name, since=0 if session else latest.saved_at)
    except RelayError:
        if session:
            raise
        chain = []
    if not chain:
        tests = earlier.tests if _is_same_code(project, earlier) else ""
        return Promoted(handover.as_draft(earlier)._replace(tests=tests), earlier.source, True)
    new = promote.as_draft(chain)
    written = _last_written(project, name) if earlier.source == "autosave" else earlier
    return Promoted(_on_top_of(written, new) if written else new, "autosave")


def _last_written(project: Project, name: str) -> Handover | None:
    """What an earlier autosave added is left behind, since its failures and to-do list are out of date."""
    with store.Reading() as db:
        history = [each.record for each in workstreams.latest(db, project.id, "handover", name)]
    written = [record for record in history if record.data.get("source") != "autosave"]
    # Where the history has been pruned, its oldest handover may hold all that is left of the written text.
    found = written or [record for record in history[-1:] if record.parents]
    return handover.from_data(found[0].data) if found else None


def _on_top_of(written: Handover, new: Draft) -> Draft:
    def both(field: str) -> list[str]:
        return list(dict.fromkeys([*getattr(written, field), *getattr(new, field)]))

    return new._replace(
        topic=written.topic,
        next_steps=both("next_steps"),
        blockers=both("blockers"),
        done=both("done"),
        user_said=both("user_said"),
        files=both("files"),
        other="\n\n".join(filter(None, (written.other, new.other))),
    )


def _is_same_code(project: Project, earlier: Handover) -> bool:
    """The new handover ties its test result to the code as it is now."""
    saved = earlier.environment
    drift = freshness.drift(project, saved, saved.named, None)
    if drift.commits is None:
        return not (saved.commit or drift.changed or drift.gone)
    return not freshness.differences(project, saved)
