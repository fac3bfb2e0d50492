"""`relay` on its own: where things stand, and what to do next."""

from relay import project as projects
from relay import trust
from relay.agents.clients import CLIENTS
from relay.briefing import automatic
from relay.cli import here, output
from relay.cli.switch import session_row
from relay.git import repository
from relay.handovers import inbox
from relay.memory import autosaves, store, workstreams
from relay.text import age, count

_SHOWN = 6


def show() -> None:
    project = inbox.with_hand_edits(here.project())
    here.catch_up_autosaves(project)
    branch = projects.branch(project)
    uncommitted = repository.uncommitted(project.root) if project.is_git else []
    facts = [
        f"on {branch}" if branch else "",
        count(len(uncommitted), "uncommitted file") if uncommitted else "",
    ]
    output.echo(
        f"{output.styled(project.label, bold=True)} {output.styled(', '.join(filter(None, facts)))}".rstrip()
    )
    with store.Reading() as db:
        open_ones = workstreams.briefable(db, project.id, _SHOWN)
        on_branch = workstreams.briefable(db, project.id, 1, branch or "")
    if open_ones:
        output.say("\nOpen workstreams", bold=True)
        rows = [
            (each.name, age(each.saved_at), "blocked: " * each.blocked + each.topic) for each in open_ones
        ]
        output.table(rows, "  ")
    latest_save = max((each.saved_at for each in open_ones), default=0)
    unsaved = [
        each
        for each in autosaves.listed(project)
        if each.root == project.root and automatic.has_news(each, latest_save)
    ]
    if unsaved:
        output.say("\nSessions since the last handover", bold=True)
        output.table([(*session_row(each)[1:], each.topic) for each in unsaved[:3]], "  ")
    steps = []
    if not trust.is_trusted(project):
        steps.append(("relay init", "brief agents in this project automatically"))
    elif trust.is_paused():
        steps.append(("relay pause --off", "relay is paused; this wakes its hooks"))
    if unsaved and unsaved[0].state == "limit":
        other = next(name for name in CLIENTS if name != unsaved[0].agent)
        steps.append((f"relay switch {other}", f"go on in {CLIENTS[other].title}"))
    if unsaved:
        steps.append(("relay handover NAME", "keep the latest session under a name"))
    if next_up := [*on_branch, *open_ones]:
        steps.append((f"relay resume {next_up[0].name}", f"or /resume {next_up[0].name} in Claude Code"))
    elif not unsaved:
        steps.append(("/handover NAME", "in Claude Code ($handover in Codex), to save a session's work"))
    if uncommitted:
        steps.append(("relay review", "check the uncommitted changes"))
    output.say("\nNext", bold=True)
    output.table([*steps, ("relay --help", "every command")], "  ")
