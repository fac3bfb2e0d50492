"""An autosave as the draft of a named handover."""

import contextlib

from relay import trust
from relay.agents.clients import caller
from relay.autosave import capture
from relay.autosave.catch_up import COMMAND_SECONDS, Watch, catch_up
from relay.briefing import automatic
from relay.errors import RelayError
from relay.memory import autosaves, marks
from relay.memory.autosaves import Autosave
from relay.memory.handover import Draft
from relay.project import Project
from relay.text import one_line

_MESSAGES, _FILES = 40, 50


def sessions_for(project: Project, session: str | None, name: str, since: float = 0) -> list[Autosave]:
    """That session, else the calling one, else this worktree's latest; then those that it went on from.

    None if it has done nothing after `since`. `name` is the handover's.
    """
    catch_up(project, seconds=COMMAND_SECONDS)
    chosen = _choose(project, session)
    if not automatic.has_news(chosen, since):
        return []
    chain = autosaves.continued(chosen, autosaves.recent(project, 10))
    with contextlib.suppress(OSError):  # as in an agent's sandbox
        for each in chain:
            marks.bind(each.session, project.id, name)  # so that forgetting the name reaches them
    return chain


def as_draft(chain: list[Autosave]) -> Draft:
    """`chain` is a session and those that it went on from, latest first."""
    latest = chain[0]
    said = [words for each in reversed(chain) for words in each.messages if words.weight]
    weighty = {*said[:1], *sorted(said[1:], key=lambda words: (words.weight, words.at))[1 - _MESSAGES :]}
    todos = latest.todos.values()
    summary = one_line(latest.summary.text) if latest.summary else ""
    other = [f"Summary at the last compaction: {summary}"] if summary else []
    if failed := automatic.earlier_failures(chain):
        other += [automatic.FAILED_EARLIER, *(f"- {automatic.outcome(each)}" for each in failed)]
    return Draft(
        topic=chain[-1].topic,
        done=[*(text for text, status in todos if status == "completed"), *(r.text for r in latest.replies)],
        blockers=[automatic.outcome(failure) for failure in reversed(latest.failures)],
        next_steps=[text for text, status in todos if status != "completed"],
        user_said=[words.text for words in said if words in weighty],
        files=list(dict.fromkeys(path for each in chain for path in each.files))[:_FILES],
        tests=automatic.test_result(latest),
        other="\n".join(other),
    )


def _choose(project: Project, session: str | None) -> Autosave:
    calling = caller()
    wanted = session or (calling and calling.session)
    own = capture.read_if_allowed(project, wanted) if wanted else None
    if own and any(words.weight for words in own.messages):
        return own
    if session and not (calling and calling.session == session):
        return autosaves.named(project, session)
    if latest := autosaves.recent(project, 5):
        return latest[0]
    hint = "Pass a draft with --file, or ask the agent for a handover."
    if not Watch(project).capturing:
        raise RelayError("There is no autosave to make a handover from: memory.capture is off.", hint)
    if not trust.is_trusted(project):
        hint = f"`relay init` takes in this project's recent sessions. Or: {hint[0].lower()}{hint[1:]}"
    raise RelayError("There is no autosave in this worktree to make a handover from.", hint)
