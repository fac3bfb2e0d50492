"""Adding a run's failed approaches to a workstream, with the rest of its handover as it was."""

from collections.abc import Sequence

from relay import project as projects
from relay.memory import copies, drafts, handover, ledger, removal, store, succession, workstreams
from relay.memory.handover import Draft, Environment, Handover
from relay.project import Project
from relay.sync import background

_KEPT_AS_THEY_ARE = ("environment", "tracker_path", "tracker_text", "changes")


def add(project: Project, name: str, texts: Sequence[str], first: Draft, environment: Environment) -> None:
    """`first` and `environment` serve if the workstream is new. Nothing is written in the checkout."""
    author = ledger.Author(project, projects.user(project))
    new = drafts.tidy(first._replace(dead_ends=texts))
    copies.take_in_edits(project, [name])
    with store.Writing() as db:
        current = workstreams.get(db, project.id, name)
        heads = workstreams.heads(db, current) if current else []
        latest = handover.from_data(heads[0].record.data) if heads else Handover(environment=environment)
        if {item.text for item in latest.dead_ends} >= set(new.dead_ends):
            return
        if heads:
            lists = (*handover.ITEM_FIELDS, "retires")
            new = new._replace(
                **{field: getattr(latest, field) for field in Draft._fields if field not in lists}
            )
        rest = {field: getattr(latest, field) for field in _KEPT_AS_THEY_ARE}
        # Old next steps must not come to look fresh.
        saved_at = heads[0].record.saved_at if heads else None
        # It still quotes the user, so sync must still ask before sending it.
        source = latest.source if latest.source in handover.QUOTING else "run"
        record, _ = succession.compose(db, author, name, new, saved_at, source=source, **rest)
        outcome = ledger.take(db, author, [record])
    copies.update(project, outcome)
    background.request(project)


def close_if_made_by(project: Project, name: str, branch: str) -> None:
    """A workstream that exists only for a discarded run's dead ends goes with that run."""
    with store.Reading() as db:
        saved = [
            handover.from_data(each.record.data)
            for each in workstreams.latest(db, project.id, "handover", name)
        ]
    if saved and all((each.source, each.environment.branch) == ("run", branch) for each in saved):
        author = ledger.Author(project, projects.user(project))
        last = Draft(topic=saved[0].topic, retires=[item.id for item in saved[0].dead_ends])
        with store.Writing() as db:  # closing alone would leave its dead ends in force
            record, _ = succession.compose(db, author, name, last, source="run")
            outcome = ledger.take(db, author, [record])
        copies.update(project, outcome)
        removal.close(author, name)
        background.request(project)
