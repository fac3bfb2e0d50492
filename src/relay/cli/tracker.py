"""`relay track` and `relay status`."""

import click

from relay.cli import charts, here, output
from relay.errors import RelayError
from relay.memory import names, trackers
from relay.memory.tracker import COMPLETED, CURRENT, PENDING, Phase
from relay.memory.trackers import Found
from relay.project import Project
from relay.text import count, one_line

_LOOKS = {COMPLETED: ("✓", "green"), CURRENT: ("▶", "yellow"), PENDING: ("·", None)}
_NEXT_ITEMS = 10
_NO_PHASES = 'No phases yet. Add "## Status Tracker", then "### Phase 1: Name" with "- [ ] item" lines.'


@click.command()
@click.argument("name", shell_complete=here.workstream_names)
@click.option(
    "--dir",
    "folder",
    metavar="D",
    shell_complete=here.folders,
    help="The project's folder.  [default: projects/NAME]",
)
@output.json_option
def track(name: str, folder: str | None, as_json: bool) -> None:
    """Keep a long workstream's plan in a README.md: phases, decisions and a session log.

    A README.md that is already in the folder is adopted unchanged. Edit it freely. From now on, each
    handover of NAME adds a session and its new decisions, and briefings carry the current phase.

    \b
    Examples:
      relay track billing-rewrite
      relay track thesis --dir writing/thesis
    """
    found, action, is_cut = trackers.track(
        here.project(), names.require_valid(name), folder, session=here.session()
    )
    if is_cut:
        output.warn(f"The end of {found.path} is missing: a handover holds only a tracker's first 200 kB.")
    if as_json:
        output.print_json({**_as_json(found), "action": action})
        return
    source = " from the latest handover" if action == "restored" else ""
    output.say(f"{action.capitalize()} {found.path}{source}.")
    if not found.tracker.phases:
        output.warn(_NO_PHASES)
    elif action == "created":
        output.say(f"Write the overview and phases there. `relay status {found.name}` shows the progress.")


@click.command()
@click.argument("name", required=False, shell_complete=here.workstream_names)
@output.json_option
def status(name: str | None, as_json: bool) -> None:
    """Show a tracked workstream's phases, its progress and what is next.

    Without NAME, shows every open workstream that has a tracker.

    \b
    Example:
      relay status billing-rewrite
    """
    project = here.project()
    wanted = trackers.names(project) if name is None else [names.require_valid(name)]
    found, faults = _read_each(project, wanted)
    if name and faults:
        raise faults[0]
    if name and not found:
        others = ", ".join(trackers.names(project))
        hint = f"{f'Tracked here: {others}. ' if others else ''}`relay track {name}` starts one."
        raise RelayError(f"{name} has no tracker in {project.root}.", hint)
    if as_json:
        output.print_json(_as_json(found[0]) if name else [_as_json(each) for each in found])
    elif not (found or faults):
        output.note("Nothing is tracked here. `relay track NAME` starts a tracker for a long project.")
    for position, each in enumerate([] if as_json else found):
        if position:
            output.say()
        _show(each)
    if faults:
        raise RelayError(" ".join(fault.cause for fault in faults), faults[0].hint)


def _read_each(project: Project, wanted: list[str]) -> tuple[list[Found], list[RelayError]]:
    """One tracker that cannot be read must not hide the others."""
    found, faults = [], []
    for name in wanted:
        try:
            if each := trackers.find(project, name):
                found.append(each)
        except RelayError as error:
            faults.append(error)
    return found, faults


def _as_json(found: Found) -> dict[str, object]:
    plan = found.tracker
    phases = [
        {"title": phase.title, "state": phase.state, "done": phase.done, "total": phase.total}
        for phase in plan.phases
    ]
    about = {"name": found.name, "path": found.path, "on_disk": found.on_disk, "title": plan.title}
    return {**about, "phases": phases, "next": _next_items(plan.phases), "decisions": plan.decisions}


def _next_items(phases: list[Phase]) -> list[str]:
    """What is open in the current phase; if nothing is, in the first phase still to come."""
    ahead = [phase for state in (CURRENT, PENDING) for phase in phases if phase.state == state]
    return next(([item.text for item in phase.open_items] for phase in ahead if phase.open_items), [])


def _show(found: Found) -> None:
    plan = found.tracker
    place = found.path if found.on_disk else f"from a handover; `relay track {found.name}` restores it"
    title = output.styled(plan.title or found.name, bold=True)
    output.echo(title + output.styled(f"  ({one_line(place)})", dim=True))
    if not plan.phases:
        output.say(_NO_PHASES)
        return
    fractions = [f"{phase.done}/{phase.total}" for phase in plan.phases]
    width = max(map(len, fractions))
    for phase, fraction in zip(plan.phases, fractions, strict=True):
        sign, colour = _LOOKS[phase.state]
        meter = f"  {sign} {charts.meter(phase.done, phase.total)} {fraction:>{width}}  "
        output.echo(output.styled(meter, colour) + output.styled(phase.title, bold=phase.state == CURRENT))
    done = sum(phase.done for phase in plan.phases)
    output.say(f"{done} of {count(len(plan.items), 'item')} done, {count(len(plan.decisions), 'decision')}.")
    if upcoming := _next_items(plan.phases):
        output.say("Next", bold=True)
        for text in upcoming[:_NEXT_ITEMS]:
            output.say(f"  - {text}")
        if len(upcoming) > _NEXT_ITEMS:
            output.say(f"  and {len(upcoming) - _NEXT_ITEMS} more", dim=True)
