"""Folds a session's events into its autosave, in bounded memory however long the session is."""

from collections import deque
from collections.abc import Callable
from typing import Any

from relay import leaks
from relay.agents import transcript_events as event
from relay.autosave import commands, wording
from relay.memory import autosaves
from relay.memory.autosaves import Autosave, Command, Words
from relay.text import clip, size

MESSAGES, FAILURES, TODOS, FILES = 150, 8, 50, 500
MESSAGE_CHARACTERS = 4000
REPLY_BYTES, SUMMARY_BYTES, COMMAND_BYTES, OUTPUT_BYTES = 2000, 8000, 300, 300
# Text is masked before it is cut to size, with this much around it, so that no cut can disguise a secret.
_MARGIN = 4000
_LAG = 1.0  # a commit's time is in whole seconds
_FIRST_MESSAGES, _LAST_MESSAGES = 200, 800  # how many of one read's messages are weighed
_ACCOUNT_LENGTH = 160  # a shorter reply, such as "Running the tests.", does not replace a fuller one


class Digest:
    def __init__(self, before: Autosave) -> None:
        self.before = before
        self.facts: dict[str, Any] = {}
        self.subagent = False
        self._started, self.updated = before.started, 0.0  # the latter stays 0 if nothing new happens
        self.edited: dict[str, float] = {}
        self._state, self._actions = before.state, before.actions
        self._first: list[tuple[event.Said, float]] = []
        self._last: deque[tuple[event.Said, float]] = deque(maxlen=_LAST_MESSAGES)
        self._acting = before.updated if before.state == "working" and before.actions else 0.0
        self._spans: deque[tuple[float, float]] = deque(maxlen=2000)
        self._echo = ""
        self._times = deque(before.message_times, maxlen=1000)
        self._replies = list(before.replies)
        self._failures = {failure.text: failure for failure in before.failures}
        self._todos = dict(before.todos)
        self._filled: event.Filled | None = None
        self._handlers: dict[type, Callable[[Any, float], None]] = {
            event.Began: self._began,
            event.Said: self._said,
            event.Replied: self._replied,
            event.Compacted: self._compacted,
            event.Ran: self._ran,
            event.Acted: self._acted,
            event.Edited: self._edited,
            event.Planned: self._planned,
            event.Filled: self._fill,
            event.Stopped: self._stopped,
        }

    def add(self, happened: event.Event, at: float) -> None:
        self._handlers[type(happened)](happened, at)
        if type(happened) is not event.Began:
            self._started, self.updated = self._started or at, at

    def counts(self) -> Autosave:
        """Everything but the new text, which has to wait for the secret scanner to start."""
        facts = {key: value for key, value in self.facts.items() if key not in ("summary", "tests")}
        if filled := self._filled:
            facts |= {"tokens": filled.tokens, "window": filled.window, "window_assumed": filled.assumed}
        facts |= {"started": self._started, "updated": self.updated or self.before.updated}
        return self.before._replace(
            **facts, state=self._state, actions=self._actions, message_times=list(self._times)
        )

    def was_acting(self, at: float) -> bool:
        """Whether a command of the agent's, or a tool like one, was running at that time."""
        return (
            any(start - _LAG <= at <= end + _LAG for start, end in self._spans)
            or 0 < self._acting <= at + _LAG
        )

    def with_text(self, counts: Autosave) -> Autosave:
        """With the new text, masked and cut to size."""
        before, summary, tests = self.before, self.facts.get("summary"), self.facts.get("tests")
        messages = self._messages()
        opening = self._first[0][0].text if self._first and not before.messages else ""
        return counts._replace(
            messages=messages,
            follows=before.follows or wording.goes_on(opening),
            replies=[each if each in before.replies else _kept(each, REPLY_BYTES) for each in self._replies],
            summary=_kept(summary, SUMMARY_BYTES) if summary else before.summary,
            failures=[each if each in before.failures else _result(each) for each in self._failures.values()],
            tests=_result(tests) if tests else before.tests,
            todos={
                key: todo if before.todos.get(key) == todo else (masked(todo[0], COMMAND_BYTES), todo[1][:20])
                for key, todo in self._todos.items()
            },
        )

    def _messages(self) -> list[Words]:
        # Chosen first, so that only what may be kept has to be masked.
        new = _best([Words(said.text, at, _weight(said)) for said, at in (*self._first, *self._last)])
        texts = [_ends(leaks.mask(words.text), MESSAGE_CHARACTERS) for words in new]
        kept = [
            words._replace(text=text, gist=wording.gist(text)) for words, text in zip(new, texts, strict=True)
        ]
        return _best([*self.before.messages, *kept])

    def _began(self, began: event.Began, at: float) -> None:
        self.subagent |= began.subagent
        # Once a person has sat at it, a session is not headless.
        so_far = self.facts.get("headless", self.before.headless or not self.before.started)
        self.facts |= {"headless": began.headless and so_far, "branch": began.branch[:200]}

    def _said(self, said: event.Said, at: float) -> None:
        text = wording.own_words(said.text)
        if not text or text == self._echo:
            return
        self._echo = text
        interrupting = said.interrupting or (bool(self._times) and self._state in ("interrupted", "working"))
        kept = event.Said(_ends(text, MESSAGE_CHARACTERS + 3 * _MARGIN), interrupting)
        (self._first if len(self._first) < _FIRST_MESSAGES else self._last).append((kept, at))
        self._times.append(at)
        self._state = "working"

    def _replied(self, reply: event.Replied, at: float) -> None:
        self._stopped(event.Stopped("done"), at)  # unless a tool call follows
        if text := reply.text[: REPLY_BYTES + _MARGIN].strip():
            since = self._times[-3] if len(self._times) >= 3 else 0
            fuller = [
                each for each in self._replies if len(each.text) >= _ACCOUNT_LENGTH and each.at >= since
            ]
            self._replies = [*(fuller[-1:] if len(text) < _ACCOUNT_LENGTH else ()), Words(text, at)]

    def _compacted(self, compacted: event.Compacted, at: float) -> None:
        self.facts |= {"summary": Words(compacted.summary[: SUMMARY_BYTES + _MARGIN], at), "tokens": 0}
        self._filled = self._filled and event.Filled(0, self._filled.window, self._filled.assumed)

    def _ran(self, ran: event.Ran, at: float) -> None:
        self._spans.append((self._acting or self.updated or at, at))
        self._actions, self._acting = self._actions + 1, 0
        line = ran.command[: COMMAND_BYTES + _MARGIN].strip()
        is_test = commands.is_test(line)
        status = ran.status or int(is_test and commands.reports_failure(ran.output))
        if self._failures and not self._failures.pop(line, None):
            for stored in self.before.failures:
                if _is_same(stored.text, line):
                    self._failures.pop(stored.text, None)
        if is_test or (status and not commands.is_question(line)):
            result = Command(line, status, ran.output[-2 * _MARGIN :], at)
            if is_test:
                self.facts["tests"] = result
            if status:
                self._failures[line] = result
                _trim(self._failures, FAILURES)

    def _acted(self, acted: event.Acted, at: float) -> None:
        if acted.unseen_edits:
            self._actions, self._acting = max(self._actions, 1), self._acting or at
        self._state = "working"

    def _edited(self, edited: event.Edited, at: float) -> None:
        self.edited.pop(edited.path, None)
        self.edited[edited.path[:4096]] = at
        _trim(self.edited, FILES)

    def _planned(self, plan: event.Planned, at: float) -> None:
        if plan.whole:
            self._todos = {}
        for key, (text, status) in plan.items.items():
            old_text, old_status = self._todos.get(key, ("", ""))
            self._todos[key] = (text[: COMMAND_BYTES + _MARGIN] or old_text, status or old_status)
            if status == "deleted" or not self._todos[key][0]:
                del self._todos[key]
        _trim(self._todos, TODOS)
        self.facts["planned"] = at

    def _fill(self, filled: event.Filled, at: float) -> None:
        self._filled = filled

    def _stopped(self, stopped: event.Stopped, at: float) -> None:
        if self._acting:
            self._spans.append((self._acting, at))
        self._state, self._echo, self._acting = stopped.state, "", 0


def is_useful(autosave: Autosave) -> bool:
    """A greeting, a question or two, or a script's call that changed nothing is no work to go on with."""
    if autosave.changed or autosave.headless:
        return autosave.changed and bool(autosave.messages)
    weights = [words.weight for words in autosave.messages if words.weight]
    requests = [weight for weight in weights if weight >= autosaves.CHORE]
    cut_short = autosave.state in ("working", "limit", "error")
    worked = autosave.actions >= 5 or autosave.todos or autosave.summary or autosave.failures
    detailed = sum(size(words.text) for words in autosave.messages) >= 400
    if len(weights) >= 5 or len(requests) >= 3 or ((weights or autosave.follows) and worked):
        return True
    return bool(requests and (cut_short or detailed or autosaves.RULE in requests[1:]))


def _weight(said: event.Said) -> int:
    return wording.weight(_ends(said.text, MESSAGE_CHARACTERS), interrupting=said.interrupting)


def _best(messages: list[Words]) -> list[Words]:
    """The first, the last and the weightiest. A repeat moves to the end, unless it is the task."""
    by_text: dict[str, Words] = {}
    for words in messages:
        if words.text != messages[0].text or not by_text:
            weight = max(words.weight, by_text.pop(words.text, words).weight)
            by_text[words.text] = words._replace(weight=weight)
    distinct = list(by_text.values())
    middle = sorted(distinct[5:-10], key=lambda words: (words.weight, words.at))
    dropped = set(middle[: max(len(distinct) - MESSAGES, 0)])
    return [words for words in distinct if words not in dropped]


def masked(text: str, limit: int) -> str:
    return clip(leaks.mask(text[: limit + _MARGIN]), limit)


def _kept(words: Words, limit: int) -> Words:
    return words._replace(text=masked(words.text, limit))


def _result(command: Command) -> Command:
    output = commands.telling_lines(leaks.mask(command.output)[-_MARGIN:], OUTPUT_BYTES)
    return command._replace(text=masked(command.text, COMMAND_BYTES), output=output)


def _ends(text: str, limit: int) -> str:
    """What people want stands before or after what they paste."""
    return text if len(text) <= limit else f"{text[: limit * 5 // 8]}\n…\n{text[-limit * 3 // 8 + 3 :]}"


def _is_same(stored: str, command: str) -> bool:
    """Whether `stored` is that command, masked or cut short."""
    start, hidden, _ = stored.partition(leaks.MASK)
    if stored.endswith("…"):
        return command.startswith(start.removesuffix("…"))
    return bool(hidden) and command.startswith(start) and command.endswith(stored.rpartition(leaks.MASK)[2])


def _trim(oldest_first: dict[str, Any], limit: int) -> None:
    while len(oldest_first) > limit:
        del oldest_first[next(iter(oldest_first))]
