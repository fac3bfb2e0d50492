"""`relay export` and `relay import`."""

import os
import sys

import click

from relay import files
from relay import project as projects
from relay.cli import here, output
from relay.errors import RelayError, UsageError
from relay.handovers import export as exporting
from relay.handovers import importing, importing_folders
from relay.memory.handover import QUOTING
from relay.project import Project
from relay.sync import background, waiting
from relay.sync.tally import counted
from relay.text import count


@click.command()
@click.argument("name", shell_complete=here.workstream_names)
@click.option(
    "--format", "form", type=click.Choice(list(exporting.FORMATS)), help="By default, as FILE ends."
)
@click.option(
    "-o",
    "--output",
    "path",
    metavar="FILE",
    type=click.Path(readable=False),
    help="Where to write; - for stdout.  [default: NAME.md]",
)
@output.json_option
def export(name: str, form: str | None, path: str | None, as_json: bool) -> None:
    """Write a workstream to one self-contained file.

    Markdown (.md) and JSON (.json) hold the latest handover. A bundle (.relay) holds the whole history and
    the captured changes.

    \b
    Examples:
      relay export fix-login
      relay export fix-login -o /media/stick/fix-login.relay
    """
    by_ending = {ending: each for each, ending in exporting.FORMATS.items()}
    form = form or by_ending.get(os.path.splitext(path or "")[1].lower(), "markdown")
    content, held = exporting.export(here.project(), name, form)
    if path == "-":
        text = content.decode(errors="replace")
        sys.stdout.buffer.write(output.styled(text).encode() if sys.stdout.isatty() else content)
        return
    if path is None or os.path.isdir(path):
        path = os.path.join(path or "", held[0].name + exporting.FORMATS[form])
    if os.path.lexists(path) and not os.path.isfile(path):
        raise UsageError(f"{path} is not a plain file.", "For stdout, pass `-o -`.")
    if os.path.exists(path) and not output.confirm(f"Replace {path}?"):
        raise RelayError(f"{path} exists, and was left as it is.", "Choose another place with -o.")
    files.write(path, content)
    handovers = [record for record in held if record.kind == "handover"]
    if as_json:
        output.print_json({"path": path, "format": form, "handovers": len(handovers)})
    else:
        output.say(f"Wrote {path} ({count(len(handovers), 'handover')}). To read it in: relay import FILE")
    if form != "bundle" and (changes := held[0].data.get("changes")):
        output.note(f"Left out: {waiting.describe(changes)}. A bundle holds them: --format bundle")
    if any(record.data.get("source") in QUOTING for record in handovers):
        output.warn(
            "It holds a handover that was made from an autosave, and quotes you. Read it before sharing."
        )


@click.command("import")
@click.argument("path", type=click.Path(exists=True))
@click.option(
    "--name", help="The workstream for a Markdown file. By default, the file says, or its name does."
)
@output.json_option
def import_(path: str, name: str | None, as_json: bool) -> None:
    """Read an exported file, or another tool's memory, into this project.

    PATH is a file from `relay export`, any Markdown handover, a cc-relay `sessions` folder, or the `.relay`
    folder of tedevH/Relay. It is not changed, and reading it twice adds nothing.

    \b
    Examples:
      relay import fix-login.relay
      relay import ~/.claude/sessions
    """
    here.refuse_inside_agent("import")  # a bundle can delete, and any file could be read into the memory
    if name and os.path.isdir(path):
        raise UsageError("--name is for a single file.")
    project = projects.pin(here.project())
    report = _folder(project, path) if os.path.isdir(path) else _file(project, path, name)
    background.request(project)
    for what, why in report.skipped:
        output.warn(f"Skipped {what}: {why.rstrip('.')}.")
    if report.left:
        output.note(f"Left for other projects (run the same command in each): {', '.join(report.left)}")
    if as_json:
        skipped = [{"name": what, "reason": why} for what, why in report.skipped]
        output.print_json({**vars(report), "names": sorted(report.names), "skipped": skipped})
    else:
        known = f" {count(report.known, 'record')} had been taken in before." if report.known else ""
        names = f" ({', '.join(sorted(report.names))})" if report.names else ""
        output.say(f"Imported {counted(report.added)}{names}.{known}")
    if report.skipped:
        raise SystemExit(1)


def _file(project: Project, path: str, name: str | None) -> importing.Report:
    origin = importing.project_named_in(path)
    question = f"{path} is from {origin}, and this project is {project.id}. Import it here?"
    if origin not in (None, project.id) and not output.confirm(question):
        raise RelayError("Nothing was imported.")
    return importing.import_file(project, path, name)


def _folder(project: Project, path: str) -> importing.Report:
    for folder in (path, os.path.join(path, ".relay")):
        if importing_folders.is_dot_relay(folder):
            return importing.import_dot_relay(project, folder)
    found = importing_folders.sessions(path)
    if not found:
        hint = (
            "relay reads a cc-relay `sessions` folder, and a `.relay` folder with tasks.json or decisions.md."
        )
        raise RelayError(f"There is nothing to import in {path}.", hint)
    ours = {project.label.casefold(), os.path.basename(project.root).casefold()}
    # Pointing at one repository's folder is the user's word for it; a name that merely matches is not.
    was_pointed_at = all(
        len(os.path.relpath(each, path).split(os.sep)) < 2
        for inner in found.values()
        for each in inner.values()
    )
    chosen = [label for label in found if was_pointed_at or label.casefold() in ours]
    if not chosen:
        raise RelayError(
            f"{path} has no folder called {project.label}. It has: {', '.join(found)}.",
            f"Give the one that is this project: relay import {os.path.join(path, 'NAME')}",
        )
    report = importing.Report(left=[label for label in found if label not in chosen])
    for label in chosen:
        question = f"Is {os.path.join(path, label)} ({', '.join(found[label])}) this project's?"
        if not was_pointed_at and not output.confirm(question, default=True):
            raise RelayError("Nothing was imported.")
        importing.import_sessions(project, found[label], report)
    return report
