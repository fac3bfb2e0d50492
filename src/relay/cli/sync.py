"""`relay sync`."""

import textwrap

import click

from relay import config
from relay import project as projects
from relay.agents import clients
from relay.cli import here, output
from relay.errors import RelayError, UsageError
from relay.memory import handover
from relay.memory.records import Record
from relay.project import Project
from relay.sync import exchange, folder, remote, target
from relay.sync.tally import counted
from relay.sync.target import Target
from relay.text import count


@click.command()
@click.option(
    "--via",
    metavar="REMOTE|FOLDER",
    shell_complete=here.folders,
    help="A git remote's name, or a synced folder. It is remembered.",
)
@click.option("--off", is_flag=True, help="Stop syncing this project. What was sent stays where it is.")
@output.json_option
def sync(via: str | None, off: bool, as_json: bool) -> None:
    """Exchange handovers, notes and run summaries with other machines.

    The first time, it shows what will be sent and who can read it, and asks.

    \b
    Examples:
      relay sync --via origin        through a ref on a git remote
      relay sync --via ~/Dropbox     through a synced folder
      relay sync                     the same way as last time
    """
    here.refuse_inside_agent("sync")
    if off and via is not None:
        raise UsageError("--off and --via cannot go together.")
    project = projects.pin(here.project())
    if off:
        _turn_off(project, as_json)
        return
    if via is None and not target.remembered(project) and (via := folder.legacy()):
        output.note(f"CLAUDE_HANDOVER_DB points into {via}, which can be the sync folder.")
    if via is not None and not _choose(project, exchange.resolve(project, via)):
        raise RelayError("Nothing was sent.")
    _exchange(project, as_json)


def offer_legacy_folder(project: Project) -> None:
    """For `init`. Agreeing to set-up in general, as `--yes` does, is not agreeing to send anything."""
    if (via := folder.legacy()) is None or target.remembered(project) or clients.caller():
        return
    if output.said_yes() or not output.has_terminal():
        output.note(f"CLAUDE_HANDOVER_DB points into {via}. To sync through that folder, run `relay sync`.")
        return
    output.note(f"CLAUDE_HANDOVER_DB points into {via}, which can be the sync folder.")
    try:
        if _choose(project, exchange.resolve(project, via)):
            _exchange(project, as_json=False)
    except RelayError as error:
        output.warn(f"Not synced: {error.cause}")


def _turn_off(project: Project, as_json: bool) -> None:
    was = target.remembered(project)
    target.remember(project, None)
    target.drop_cache(project)
    if as_json:
        output.print_json({"via": None})
    else:
        output.say(f"Sync is off. What was sent stays in {was}." if was else "Sync was not on.")


def _choose(project: Project, chosen: Target) -> bool:
    if chosen != target.remembered(project):
        output.echo(output.styled("\n".join(_terms(project, chosen))), err=True)
        if not output.confirm(f"Sync {project.label} through {chosen}?"):
            return False
        if not config.load(project).sync_auto:
            output.note("To sync in the background from now on: relay config set sync.auto true")
    exchange.agree(project, chosen)
    return True


def _terms(project: Project, chosen: Target) -> list[str]:
    held = exchange.holdings(project)
    lines = [f"To send:     {counted(held.kinds)} now, and whatever is saved in this project later"]
    if names := held.workstreams:
        more = f", and {len(names) - 8:,} more" if len(names) > 8 else ""
        lines.append(f"Workstreams: {', '.join(names[:8])}{more}")
    if held.with_changes:
        lines.append(f"Code:        unfinished changes, in {count(held.with_changes, 'handover')}")
    lines.append("With them:   your git email address, this device's name and the project's path")
    lines.append("Not sent:    autosaves, logs and other projects")
    if chosen.kind == "remote":
        lines.append(f"Stored in:   {remote.REF} on {chosen.address}, not encrypted")
        return [*lines, "Readable by: everyone who can fetch from there; if the repository is public, anyone"]
    lines.append(f"Stored in:   {chosen.address}, not encrypted")
    lines.append("Readable by: everyone with access to that folder, and the service that syncs it")
    return lines + [
        f"Another project called {project.label} is there. If it is this one, use instead: --via {other}"
        for other in folder.namesakes(project, chosen.address)
    ]


def _words(record: Record) -> str:
    """All that it says itself: its topic and steps may be quotations too."""
    texts = dict.fromkeys(handover.own_text(handover.from_data(record.data), record.counter))
    return "\n".join(
        [f"{record.name} ({record.id[:8]}):", *(textwrap.indent(text, "  > ") for text in texts)]
    )


def _exchange(project: Project, as_json: bool) -> None:
    def may_send(record: Record) -> bool:
        output.echo(output.styled(_words(record)), err=True)
        return output.confirm(
            f"This handover of {record.name} was made from an autosave, and quotes you. Send it?"
        )

    where = exchange.remembered_target(project)
    report = exchange.sync(project, where, unattended=not output.has_terminal(), may_send=may_send)
    for skipped in report.skipped:
        output.warn(f"Skipped {skipped.name}: {skipped.reason}.")
    for record_id in report.withheld:
        output.note(f"Kept here: {record_id[:8]}. To be rid of it: relay forget {record_id[:8]}")
    if as_json:
        output.print_json({"via": where.via, **report._asdict()})
    elif report.received or report.sent or report.removed:
        output.say(f"Synced with {where}: received {counted(report.received)}; sent {counted(report.sent)}.")
    else:
        output.say(f"Up to date with {where}.")
    if report.removed:
        keeper = "The host may keep" if where.kind == "remote" else "The sync service's file history may keep"
        output.note(
            f"Removed {count(report.removed, 'forgotten record')} there. {keeper} a copy for a while."
        )
