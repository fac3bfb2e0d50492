"""`relay advise`."""

import click

from relay import project as projects
from relay.agents.clients import CLIENTS
from relay.autosave import advice
from relay.cli import charts, output
from relay.text import count

_VERDICTS = {"continue": "Go on.", "compact": "Compact.", "handoff": "Hand off."}


@click.command()
@output.json_option
def advise(as_json: bool) -> None:
    """Say whether to go on, compact or hand off, and why.

    Inside an agent it looks at that session; in a terminal, at this worktree's latest.

    \b
    Example:
      relay advise
    """
    evidence = advice.gather(projects.find())
    verdict = advice.recommend(evidence)
    if as_json:
        output.print_json({**verdict._asdict(), **evidence._asdict()})
        return
    output.table(_rows(evidence))
    output.echo(
        f"\n{output.styled(_VERDICTS[verdict.recommendation], bold=True)} {output.styled(verdict.reason)}"
    )


def _rows(evidence: advice.Evidence) -> list[tuple[str, str]]:
    rows = {
        "Session": "none found",
        "Context": "unknown",
        "Unsaved": "unknown",
        "Uncommitted": "unknown: no git",
        "Phase": evidence.tracker_fault or "no tracker",
    }
    if evidence.agent:
        rows["Session"] = f"{CLIENTS[evidence.agent].title} {evidence.session}"
    if context := evidence.context:
        window = f"{'an assumed ' if context.window_assumed else ''}{context.window:,}"
        meter = charts.meter(context.tokens, context.window)
        rows["Context"] = f"{meter} {context.percent}% ({context.tokens:,} tokens of {window})"
    if evidence.messages_since_save is not None:
        rows["Unsaved"] = f"{count(evidence.messages_since_save, 'user message')} in no handover"
    if (paths := evidence.uncommitted) is not None:
        names = ", ".join(paths[:3]) + (", …" if len(paths) > 3 else "")
        rows["Uncommitted"] = f"{count(len(paths), 'file')}: {names}" if paths else "nothing"
    if phase := evidence.phase:
        rows["Phase"] = f"{phase.title}: {phase.done} of {phase.total} done"
    return list(rows.items())
