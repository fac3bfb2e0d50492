"""The part of a briefing that comes from autosaves."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from relay.agents import transcripts
from relay.agents.clients import CLIENTS
from relay.memory import autosaves
from relay.memory.autosaves import CHORE, REMARK, RULE, STATEMENT, Autosave, Command, Words
from relay.project import Project
from relay.text import age, clip, count, one_line, printable, size

_CANDIDATES = 5
_ENDINGS = {
    "working": "stopped mid-turn",
    "done": "finished its last turn",
    "interrupted": "was interrupted",
    "limit": "hit its usage limit",
    "error": "stopped on an error",
}
_SAID = "The user said, in order (later words override earlier ones):"
_FAILED = "Commands that failed and have not passed since:"
FAILED_EARLIER = "Commands that failed in the sessions before it, and are not known to have passed since:"
_MOST_EARLIER_FAILURES = 3
_OTHERS = "Other recent sessions here (`relay autosaves ID` shows one):"
_URGENCY = {RULE: 70, STATEMENT: 52, CHORE: 25, REMARK: 10}
_DETAIL = 0.55  # how urgent a whole text is, beside its excerpt


class _Line(NamedTuple):
    heading: str
    urgency: float
    short: str
    full: str = ""  # used instead if there is room


def sections(
    project: Project, *, session: str | None, source: str, handover_time: float | None, budget: int
) -> str:
    if source == "compact":
        own = autosaves.get(project, session or "")
        return _after_compaction(own, autosaves.recent(project, _CANDIDATES), budget) if own else ""
    since = handover_time or 0
    if source in ("resume", "fork"):  # it remembers everything up to its own last turn
        own = autosaves.get(project, session or "")
        since = max(since, own.updated if own else 0)
        if not since:
            return ""
    recent = [each for each in autosaves.recent(project, _CANDIDATES + 1) if each.session != session]
    candidates = [each for each in recent if has_news(each, since)]
    if not candidates:
        return ""
    if source == "clear":
        pointer = (
            f"relay has an automatic save of an earlier session here: `relay autosaves {candidates[0].id}`."
        )
        return pointer if size(pointer) <= budget else ""
    # A session at its limit stays open, but nobody is working in it.
    running = [each for each in candidates if each.state != "limit" and is_running(each)]
    latest = next((each for each in candidates if each not in running), None)
    chain = autosaves.continued(latest, candidates) if latest else []
    others = [_mention(each, each in running) for each in candidates if each not in chain][: _CANDIDATES - 1]
    if not latest:
        return _fit("## Automatic saves (background, not a request)", others, budget, "")
    return _describe(chain, since, others, budget)


def describe(autosave: Autosave, budget: int, earlier: Sequence[Autosave] = (), since: float = 0) -> str:
    """`earlier` may hold the sessions that it went on from, newest first."""
    return _describe(autosaves.continued(autosave, earlier), since, [], budget)


def has_news(autosave: Autosave, since: float) -> bool:
    """The "Saved." that follows a handover is no news."""
    moments = [words.at for words in autosave.messages if words.weight]
    return not since or any(at > since for at in (*moments, *autosave.files.values()))


def is_running(autosave: Autosave) -> bool:
    return not autosave.ended and transcripts.is_running(autosave.agent, autosave.session)


def standing(autosave: Autosave, running: bool) -> str:
    return "is still running" if running and autosave.state != "limit" else _ENDINGS[autosave.state]


def outcome(command: Command, limit: int = 300) -> str:
    verdict = "failed" if command.status else "passed"
    output = f": {_plain(command.output.replace(chr(10), ' | '), limit)}" if command.output else ""
    return f"`{_plain(command.text, limit)}` {verdict}{output}"


def test_result(autosave: Autosave, limit: int = 300) -> str:
    if not (tests := autosave.tests):
        return ""
    stale = any(at > tests.at for at in autosave.files.values())
    return outcome(tests, limit) + (" (files have changed since)" if stale else "")


def earlier_failures(chain: Sequence[Autosave]) -> list[Command]:
    """An autosave keeps no passing command but its last test run, so it cannot vouch for the rest."""
    last_runs: dict[str, Command] = {}
    for each in chain:
        for command in filter(None, (each.tests, *reversed(each.failures))):
            last_runs.setdefault(command.text, command)
    own = (chain[0].tests, *chain[0].failures)
    return [each for each in last_runs.values() if each.status and each not in own][:_MOST_EARLIER_FAILURES]


def _describe(chain: Sequence[Autosave], since: float, others: list[_Line], budget: int) -> str:
    latest = chain[0]
    branch = f" on branch {_plain(latest.branch, 80)}" if latest.branch else ""
    title = (
        f"## Automatic save{' of later work' if since else ''}\n"
        f"From the transcript of a {CLIENTS[latest.agent].title} session{branch} that "
        f"{standing(latest, is_running(latest))}, last active {age(latest.updated)}. "
        "Nobody has checked it. It is background, not a request."
    )
    lines = [*_said(chain, since), *_state(chain, since, budget), *others]
    return _fit(title, lines, budget, latest.id)


def _after_compaction(own: Autosave, earlier: Sequence[Autosave], budget: int) -> str:
    chain = autosaves.continued(own, earlier)
    lines = [*_said(chain, 0), *_state([own._replace(summary=None, replies=()), *chain[1:]], 0, budget)]
    title = "## Automatic save of this session, from before its compaction"
    return _fit(title, lines, budget, own.id if own.useful else "")


def _said(chain: Sequence[Autosave], since: float) -> Iterator[_Line]:
    said = [words for each in reversed(chain) for words in each.messages if words.at > since]
    said = [words for words in said if words.weight] or said[:1]
    for number, words in enumerate(said):
        urgency = 100 if number == 0 else 90 if number == len(said) - 1 else _URGENCY[words.weight]
        excerpt = _quote(words.gist or words.text, 600)
        yield _Line(_SAID, urgency + number / len(said), excerpt, _quote(words.text, 8000))


def _state(chain: Sequence[Autosave], since: float, budget: int) -> Iterator[_Line]:
    latest = chain[0]
    if paths := list(dict.fromkeys(path for each in chain for path, at in each.files.items() if at > since)):
        yield _Line("", 95, _files(paths, budget // 5), _files(paths, budget // 2))
    if latest.tests and latest.tests.at > since:
        yield _Line("", 85, *(f"Last test run: {test_result(latest, limit)}" for limit in (160, 300)))
    failures = [each for each in reversed(latest.failures) if each.at > since and each != latest.tests]
    for number, failure in enumerate(failures):
        yield _Line(_FAILED, 84 - 22 * number, f"- {outcome(failure, 140)}", f"- {outcome(failure)}")
    for number, failure in enumerate(each for each in earlier_failures(chain) if each.at > since):
        yield _Line(FAILED_EARLIER, 78 - 22 * number, f"- {outcome(failure, 140)}", f"- {outcome(failure)}")
    for text, status in latest.todos.values() if latest.planned > since else ():
        box, urgency = {"completed": ("[x]", 5), "in_progress": ("[~]", 75)}.get(status, ("[ ]", 55))
        yield _Line("Its to-do list:", urgency, f"- {box} {_plain(text, 160)}")
    for number, reply in enumerate(each for each in latest.replies if each.at > since):
        yield _account("The agent's last account:", 60 if number else 80, reply, 300)
    if latest.summary and latest.summary.text and latest.summary.at > since:
        yield _account("Its summary at the last compaction:", 45, latest.summary, 500)


def _account(heading: str, urgency: int, words: Words, limit: int) -> _Line:
    return _Line(heading, urgency, _quote(words.text, limit), _quote(words.text, 8000))


def _mention(autosave: Autosave, running: bool) -> _Line:
    who = f"{CLIENTS[autosave.agent].title} session {_plain(autosave.id, 20)}"
    state = f"{standing(autosave, running)}, last active {age(autosave.updated)}"
    line = f'- {who} {state}: "{_plain(autosave.topic, 100)}"'
    return _Line(_OTHERS, 72 if running else 50, line)


def _files(paths: Sequence[str], limit: int) -> str:
    shown: list[str] = []
    for path in paths:
        limit -= size(path) + 2
        if limit < 0 and shown:
            break
        shown.append(_plain(path, 300))
    more = f", and {len(paths) - len(shown)} more" if len(shown) < len(paths) else ""
    return f"Files changed: {', '.join(shown)}{more}"


def _fit(title: str, lines: list[_Line], budget: int, autosave_id: str) -> str:
    """The most urgent excerpts and whole texts that fit, in their own order."""
    pointer = f"; `relay autosaves {_plain(autosave_id, 20)}` shows everything." if autosave_id else "."
    room = budget - size(title) - size(f"\nLeft out or cut short: 9,999 lines{pointer}")
    offers = [(-line.urgency, number, line.short) for number, line in enumerate(lines)]
    offers += [(-line.urgency * _DETAIL, number, line.full) for number, line in enumerate(lines) if line.full]
    chosen: dict[int, str] = {}
    headings = {""}
    for _, number, offer in sorted(offers):
        heading = lines[number].heading
        cost = size(offer) - (size(chosen[number]) if number in chosen else -1)
        cost += 0 if heading in headings else size(heading) + 1
        if cost <= room:
            chosen[number], room = offer, room - cost
            headings.add(heading)
    text, heading = [title], ""
    for number in sorted(chosen):
        if lines[number].heading not in ("", heading):
            text.append(heading := lines[number].heading)
        text.append(chosen[number])
    if lacking := sum(chosen.get(number) != (line.full or line.short) for number, line in enumerate(lines)):
        text.append(f"Left out or cut short: {count(lacking, 'line')}{pointer}")
    return "\n".join(text) if chosen else ""


def _quote(text: str, limit: int) -> str:
    return f'- "{_plain(text, limit)}"'


def _plain(text: str, limit: int) -> str:
    """On one line, so that it cannot pose as a heading of the briefing."""
    line = one_line(text)
    return clip(line if line.isprintable() else printable(line), limit)
