"""`relay install`, `init`, `pause` and `uninstall`."""

import os
from collections.abc import Callable
from functools import partial

import click

from relay import config, leaks, places, trust
from relay import project as projects
from relay.agents import clients
from relay.agents.clients import CLAUDE, CLIENTS, CODEX, Client
from relay.autosave.catch_up import catch_up
from relay.briefing import start
from relay.cli import here, output
from relay.cli.labels import with_tilde
from relay.cli.sync import offer_legacy_folder
from relay.errors import RelayError
from relay.index import update
from relay.install import claude, clones, codex, git_hook, instructions, program, removal, wiring
from relay.memory import linking
from relay.project import Project
from relay.text import count

_CATCH_UP_SECONDS = 3  # the rest is read in the background


@click.command()
@click.option(
    "--bare-resume/--no-bare-resume",
    default=None,
    help="Whether /resume is relay's in Claude Code. /relay:resume always is.",
)
def install(bare_resume: bool | None) -> None:
    """Connect Claude Code and Codex, whichever are installed.

    Adds hooks, skills and narrow allow rules to each agent's own settings, and changes nothing else in
    them. It is safe to run again; `relay uninstall` undoes it.

    \b
    Examples:
      relay install
      relay install --no-bare-resume
    """
    if bare_resume is not None:
        claude.choose_bare_resume(bare_resume)
    leaks.warm_up()
    if not clients.installed():
        raise RelayError(wiring.NO_AGENT, wiring.GET_AN_AGENT)
    if not _connect_all(quiet=False):
        raise SystemExit(1)


@click.command()
@click.option(
    "--agent",
    "agents",
    multiple=True,
    type=click.Choice(list(CLIENTS)),
    help="Allow only this agent on the project, without asking. May be repeated.",
)
@click.option("--instructions", "pointer", is_flag=True, help="Add a pointer to AGENTS.md or CLAUDE.md.")
@click.option(
    "--link",
    "other",
    metavar="PROJECT",
    shell_complete=here.folders,
    help="Share memory with another project, as for a fork.",
)
def init(agents: tuple[str, ...], pointer: bool, other: str | None) -> None:
    """Set relay up in this project, and print its first briefing.

    From now on, sessions in this clone are briefed and autosaved. Connects the agents if need be.

    \b
    Examples:
      relay init
      relay init --agent claude
      relay init --instructions        for agents that have no hooks
      relay init --link ../upstream
    """
    project = projects.find()
    if not project.is_git and project.root in ("/", os.path.realpath(os.path.expanduser("~"))):
        raise RelayError(f"{project.root} is not a project.", "Run `relay init` in a project's own folder.")
    config.load(project)  # broken settings stop init before it changes anything
    if other:
        project = linking.link(project, other)
    project = clones.adopt(project, list(dict.fromkeys(agents)) or _ask_agents(project))
    connected = _connect_all(quiet=True)
    if not clients.installed():
        output.warn(f"{wiring.NO_AGENT} {wiring.GET_AN_AGENT}")
    leaks.warm_up()

    output.say(f"relay is set up in {project.root}", bold=True)
    allowed = [CLIENTS[name].title for name in trust.allowed_agents(project)]
    _row("Agents", ", ".join(allowed) or "relay may start none here. To allow one: relay init --agent NAME")
    if other:
        _row("Memory", f"shared with {project.id}")
    _row("Index", _build_index(project))
    if project.is_git:
        _row("Git hook", git_hook.install(project))
    if pointer:
        _row("Pointer", f"in {instructions.add(project.root)}")
    offer_legacy_folder(project)
    for warning in catch_up(project, seconds=_CATCH_UP_SECONDS):
        output.warn(warning)
    _show_briefing(project)
    if trust.is_paused():
        output.warn("relay is paused, so no session is briefed. `relay pause --off` ends that.")
    if not connected:
        raise SystemExit(1)


@click.command()
@click.option("--off", is_flag=True, help="End the pause.")
def pause(off: bool) -> None:
    """Silence relay's hooks in every project: no briefings, hints or autosaves.

    Commands that you type still work.

    \b
    Examples:
      relay pause
      relay pause --off
    """
    trust.set_paused(not off)
    output.say("relay is no longer paused." if off else "relay is paused. `relay pause --off` ends that.")
    if off and trust.is_paused():
        output.warn("RELAY_DISABLE is set, which still silences the hooks of agents started from this shell.")


@click.command()
@click.option("--purge", is_flag=True, help="Also delete every handover, note and run, after asking.")
def uninstall(purge: bool) -> None:
    """Disconnect the agents, and take relay out of every project.

    Saved handovers and notes stay unless you pass --purge.

    \b
    Examples:
      relay uninstall
      relay uninstall --purge
    """
    home = with_tilde(places.home())
    if purge and not output.confirm(f"Delete every handover, note and run in {home}, for good?"):
        raise RelayError("Nothing was changed.", "Without --purge, relay is disconnected and its data stays.")
    done = [_attempt(client.title, partial(_disconnect, client)) for client in CLIENTS.values()]
    done += [_attempt(root, partial(_leave, root, purge)) for root in clones.known_roots()]
    trust.revoke_all()
    if not all(done):
        raise RelayError(
            "relay is not fully disconnected, and no data was deleted.", "Run this again once mended."
        )
    clones.forget_roots()
    claude.choose_bare_resume(None)
    trust.set_paused(False)
    if not purge:
        output.say(f"Your handovers and notes stay in {home}. `relay uninstall --purge` deletes them.")
    elif left := removal.delete_data():
        output.warn(f"relay's data is deleted. {home} also holds these, which were left: {', '.join(left)}")
    else:
        output.say(f"Deleted {home}. What you synced or exported elsewhere is still there.")
    output.say(f"To remove the program too: {program.removal_command()}")


def _disconnect(client: Client) -> None:
    changes = wiring.disconnect(client)
    if changes.paths:
        output.say(f"{client.title} is disconnected.")
    _warn_if_moved(client, changes)


def _leave(root: str, purge: bool) -> None:
    output.say(" ".join([f"Left {with_tilde(root)}.", *removal.leave(root, purge=purge)]))


def _attempt(subject: str, step: Callable[[], None]) -> bool:
    """Whether it worked. One agent's broken settings must not stop the work on the others."""
    try:
        step()
    except (RelayError, OSError) as error:
        cause = f"{error.cause} {error.hint}" if isinstance(error, RelayError) else str(error)
        output.warn(with_tilde(f"{subject}: {cause}"))
        return False
    return True


def _warn_if_moved(client: Client, changes: wiring.Changes) -> None:
    if client is CODEX and changes.settings.moved_others:
        output.warn("Your other Codex hooks moved up in hooks.json. Start `codex` and trust them again.")


def _connect_all(*, quiet: bool) -> bool:
    """With `quiet`, an agent that was connected already is not mentioned."""
    steps = {
        f"{each.title} was not connected": partial(_connect, each, quiet) for each in clients.installed()
    }
    return not [subject for subject, step in steps.items() if not _attempt(subject, step)]


def _connect(client: Client, quiet: bool) -> None:
    if client is CLAUDE:
        _ask_bare_resume()
    changes = wiring.connect(client)
    if quiet and not changes.paths:
        return
    layout = changes.layout
    output.say(f"{client.title} is {'' if changes.paths else 'already '}connected", bold=True)
    rules = f" and {count(len(layout.rules), 'allow rule')}" if layout.rules else ""
    _row("Settings", f"{count(len(layout.hooks), 'hook')}{rules} in {layout.settings_file}")
    _row("Commands", "  ".join(client.skill_prefix + name for name in layout.typed_as.values()))
    if layout.typed_as.get("resume") == "resume" and client is CLAUDE:
        _row("Note", "Claude Code's own session picker is at /continue.")
    for note in layout.notes:
        _row("Note", note)
    if client is CODEX and changes.settings_differ:
        _row("To do", f"Codex runs a hook only once you trust it. {codex.TRUST_STEPS}", "yellow")
    _warn_if_moved(client, changes)


def _ask_bare_resume() -> None:
    if claude.wants_bare_resume() is not None or not claude.is_resume_free():
        return
    question = "Make /resume relay's in Claude Code? Claude's own session picker stays at /continue."
    answer = output.confirm(question, default=True)
    if output.said_yes() or output.has_terminal():  # otherwise nobody was asked
        claude.choose_bare_resume(answer)


def _ask_agents(project: Project) -> list[str]:
    before = trust.allowed_agents(project)
    offered = clients.installed() or list(CLIENTS.values())

    def is_allowed(client: Client) -> bool:
        if client not in offered or (client.name in before and not output.has_terminal()):
            return client.name in before
        default = client.name in before or not before
        return output.confirm(f"May relay give this project's code to {client.title}?", default=default)

    return [client.name for client in CLIENTS.values() if is_allowed(client)]


def _build_index(project: Project) -> str:
    if os.isatty(2):
        from rich.console import Console  # late: 50 ms
        from rich.progress import Progress

        # With no refresh thread, the index may fork its workers, which is quicker.
        with Progress(console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
            task = bar.add_task("Indexing", total=None)
            built = update.update(
                project, lambda done, total: bar.update(task, completed=done, total=total, refresh=True)
            )
    else:
        built = update.update(project)
    return f"{count(built.files, 'file')}, {count(built.symbols, 'symbol')}, {count(built.commits, 'commit')}"


def _show_briefing(project: Project) -> None:
    if briefing := start.for_session(project):
        output.say("\nA new session here is told:\n", bold=True)
        output.say(briefing)
    else:
        output.say("\nThere is nothing to tell a new session yet.")
    output.say("\nBefore you leave a session, type /handover NAME (in Codex: $handover NAME).", dim=True)


def _row(label: str, text: str, colour: str | None = None) -> None:
    output.echo(output.styled(f"  {label:10}", dim=True) + output.styled(with_tilde(text), colour))
