"""Having an agent review a change."""

import os
import re
from collections.abc import Iterator
from typing import Annotated, NamedTuple

import msgspec

from relay import leaks
from relay.agents import clients
from relay.git import command as git
from relay.memory import autosaves, store, workstreams
from relay.project import Project
from relay.recall import lessons
from relay.review.change import Change
from relay.review.findings import Finding, Severity
from relay.review.secrets import shows_key_file
from relay.session import prompts, runs
from relay.session.ask import NoAnswerError, ask
from relay.session.job import Job, Progress
from relay.session.runs import Run
from relay.text import clip

PART_CHARACTERS = 200_000  # about a quarter of the smaller client's context
_LESSON_BYTES = 30_000
# A line of a key's body. In a diff, the lines that would give it away may be out of view or carry a sign.
_KEY_LINE = re.compile(
    r"(?m)^([-+ ][ \t\"']*)(?=\S*[a-z])(?=\S*[A-Z])"
    r"(?:[A-Za-z0-9+/=]{60,}+|[A-Za-z0-9+/=]++(?=\s[-+ ] *-----END))"
)
_HUNK = re.compile(r"@@ -\S+ \+(\d+)")


class _Finding(msgspec.Struct):
    path: str
    line: Annotated[int, msgspec.Meta(ge=0)]
    severity: Severity
    message: str


class _Answer(msgspec.Struct):
    findings: list[_Finding]
    summary: str = ""


class Opinion(NamedTuple):
    findings: list[Finding]
    summaries: list[str]
    withheld: list[str]  # files whose content was not sent
    parts: int
    failure: NoAnswerError | None  # if set, only the first `len(summaries)` parts were reviewed


def author(project: Project, change: Change) -> str:
    """The agent that most probably wrote the change; empty if none is known to have."""
    paths = {edit.path for edit in change.files}
    if caller := clients.caller():
        return caller.client.name
    seen = [
        (run.ended_at, run.coding[-1].agent)
        for run in runs.every(project)
        if run.coding and paths.intersection(run.files)
    ]
    seen += [(each.updated, each.agent) for each in autosaves.listed(project) if each.root == project.root]
    if seen:
        return max(seen)[1]
    trailers = git.attempt(
        project.root, "log", "--format=%(trailers:key=Co-authored-by)", f"{change.old}..HEAD"
    )
    return next((name for name in clients.CLIENTS if name.encode() in trailers.stdout.lower()), "")


def obtain(project: Project, change: Change, job: Job, progress: Progress) -> tuple[Run, Opinion]:
    keys = {edit.path for edit in change.files if shows_key_file(edit)}
    withheld = [edit.path for edit in change.files if edit.path in keys or not edit.is_text]
    parts = list(_split(_readable(change.diff({edit.path for edit in change.files} - keys))))
    listed = [
        f"{edit.path} ({edit.status}{', not shown' * (edit.path in withheld)})" for edit in change.files
    ]
    shared = {"lessons": _lessons(project, change), "files": clip("\n".join(listed), _LESSON_BYTES)}
    run = runs.new(project, "review", f"Review {clip(', '.join(edit.path for edit in change.files), 200)}")
    findings: list[Finding] = []
    summaries, failure = [], None
    with runs.holding(project, run):
        try:
            for number, part in enumerate(parts, 1):
                label = f", part {number} of {len(parts)} (the others are reviewed separately)" * (
                    len(parts) > 1
                )
                prompt = prompts.asset("ai-review", **shared, part=label, diff=part)
                answer = ask(project, run, job._replace(prompt=prompt, purpose="review"), _Answer, progress)
                findings += [_placed(finding, change) for finding in answer.findings]
                summaries.append(leaks.mask(answer.summary))
        except NoAnswerError as error:
            failure = error
        stopped = failure and (failure.outcome if failure.outcome in ("limited", "over-budget") else "failed")
        runs.finish(project, run, stopped or "done")
    findings = sorted(set(findings), key=lambda each: (("block", "warn", "note").index(each.severity), each))
    return run, Opinion(findings, summaries, withheld, len(parts), failure)


def _lessons(project: Project, change: Change) -> str:
    """Those about the changed files first, then every other that fits."""
    about = lessons.about_files(project, [edit.path for edit in change.files])
    with store.Reading() as db:
        rest = workstreams.lessons(db, project.id) + workstreams.notes(db, project.id, 200)
    known = dict.fromkeys([*(lesson for found in about.values() for lesson in found), *rest])
    entries = (clip(str(lesson), 1000).replace("\n", "\n  ") for lesson in known)
    return clip("\n".join(entries), _LESSON_BYTES) or "None."


def _readable(diff: str) -> str:
    """Masked, and with the new version's line numbers in the margin: models miscount."""
    lines, number = [], 0
    for line in _KEY_LINE.sub(rf"\1{leaks.MASK}", diff).removesuffix("\n").split("\n"):
        if hunk := _HUNK.match(line):
            number = int(hunk[1])
        elif line.startswith("diff --git "):
            number = 0
        elif number and line[:1] in "+ ":
            line, number = f"{number:5} {line}", number + 1
        elif number:
            line = f"{'':5} {line}"
        lines.append(line)
    return leaks.mask("\n".join(lines))


def _split(diff: str) -> Iterator[str]:
    """Every character goes into some part. A file is divided only if it is too large for one."""
    part = ""
    for file in re.split(r"(?m)^(?=diff --git )", diff):
        if part and len(part) + len(file) > PART_CHARACTERS:
            yield part
            part = ""
        header, start = file.partition("\n")[0][:1000], 0
        while len(file) - start > PART_CHARACTERS:
            end = (
                file.rfind("\n", start + PART_CHARACTERS // 2, start + PART_CHARACTERS) + 1
                or start + PART_CHARACTERS
            )
            yield part + file[start:end]
            part, start = f"{header} (continued)\n", end
        part += file[start:]
    yield part


def _placed(finding: _Finding, change: Change) -> Finding:
    path = os.path.normpath(finding.path.removeprefix(change.root + os.sep))
    changed = {edit.path for edit in change.files}
    if path not in changed and path.startswith(("a/", "b/")) and path[2:] in changed:
        path = path[2:]
    return Finding("ai-review", finding.severity, path, max(finding.line, 1), leaks.mask(finding.message))
