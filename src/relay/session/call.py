"""One call of one agent: supervised, metered, logged, and saved as it goes."""

import contextlib
import os
import signal
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

from relay import leaks
from relay.agents.adapters import ADAPTERS
from relay.agents.call import Adapter, Cost, Ending, Event, Request
from relay.agents.clients import CLIENTS
from relay.agents.prices import CAUTIOUS, Prices
from relay.config import Settings
from relay.errors import RelayError
from relay.git import command as git
from relay.memory import marks
from relay.process.supervise import Excerpt, Supervised
from relay.session import limits, runs
from relay.session.job import Job, Progress
from relay.session.runs import Attempt, Run
from relay.text import clip, dollars, encodable, one_line

MAX_PROMPT_CHARACTERS = 1_000_000  # Codex takes no more
_MAX_LINE_BYTES = 64_000_000
_TICK_SECONDS = 0.025
_METER_SECONDS = 1.0


def with_settings(request: Request, agent: str, settings: Settings) -> Request:
    return request._replace(
        model=getattr(settings, f"{agent}_model"), args=getattr(settings, f"{agent}_args")
    )


def environment(extra: Mapping[str, str]) -> dict[str, str]:
    """If relay was itself called by an agent, the new one must not pass for that session."""
    theirs = [client.session_variable for client in CLIENTS.values()]
    return {**{name: value for name, value in git.environment().items() if name not in theirs}, **extra}


class Call:
    def __init__(
        self, run: Run, agent: str, request: Request, settings: Settings, progress: Progress
    ) -> None:
        if len(request.prompt) > MAX_PROMPT_CHARACTERS:
            cause = f"The prompt would be longer than {MAX_PROMPT_CHARACTERS:,} characters."
            raise RelayError(cause, "Put the bulk in a file, and name that file in the task.")
        self.adapter: Adapter = ADAPTERS[agent](
            with_settings(request, agent, settings), Prices(settings.run_prices)
        )
        self.attempt = Attempt(agent=agent, started_at=time.time())
        self._run, self._progress = run, progress
        self._stopped: Ending | None = None
        self._line = bytearray()
        self._unshown = ""
        self._complaint = Excerpt(4000)
        self._metered_at = time.monotonic()

    def make(self, job: Job) -> Attempt:
        """Raises KeyboardInterrupt only once the agent has ended and its cost is saved."""
        adapter, self.attempt.purpose = self.adapter, job.purpose
        env = environment({**job.env, **adapter.environment(), "RELAY_RUN": self._run.id})
        prompt = encodable(adapter.prompt()).encode()
        with tempfile.TemporaryDirectory(prefix="relay-") as scratch, _noting_interrupts() as interrupts:
            argv, directory = adapter.command(scratch), adapter.request.directory
            with Supervised(argv, directory, env, stdin=prompt, stop_signal=adapter.stop_signal) as child:
                self._run.attempts.append(self.attempt)
                deadline = time.monotonic() + job.seconds
                while not child.ended:
                    if interrupts:
                        self._stopped = Ending("interrupted")
                    self._watch(child, deadline, job)
            self._settle(child.status)
        if interrupts:
            raise KeyboardInterrupt
        return self.attempt

    def _watch(self, child: Supervised, deadline: float, job: Job) -> None:
        output, complaint = child.read(_TICK_SECONDS)
        self._complaint.add(complaint)
        events = self._take(output + b"\n" if child.ended else output) + list(self.adapter.poll())
        # Limits come before showing anything, which may be slow.
        over = self._meter(busy=bool(output))
        if not self._stopped and not child.ended:
            if over and not self.adapter.ending:
                self._stopped = Ending("over-budget")
            elif time.monotonic() > deadline:
                self._stopped = Ending("timed-out", f"It was stopped after {limits.duration(job.seconds)}.")
        if self._stopped or self.adapter.hopeless:
            child.stop()
        self._show(events)

    def _take(self, output: bytes) -> list[Event]:
        events: list[Event] = []
        *endings, beginning = output.split(b"\n")
        for ending in endings:
            events += self.adapter.read(bytes(self._line + ending))
            self._line.clear()
        if len(self._line) < _MAX_LINE_BYTES:  # a longer one will not parse, and so is skipped
            self._line += beginning
        return events

    def _meter(self, busy: bool) -> bool:
        """Save the cost, so that it counts even if relay is killed. True once the cap is reached."""
        adapter, attempt = self.adapter, self.attempt
        if adapter.session != attempt.session:
            attempt.session = adapter.session
            marks.write(adapter.session, "run")  # it is no session of the user's, to be autosaved
            self._charge(adapter.assumed_cost(), force=True)
        if adapter.keeps_to_cap and busy and time.monotonic() < self._metered_at + _METER_SECONDS:
            return False
        self._metered_at = time.monotonic()
        if cost := adapter.cost():
            self._charge(cost)
        return cost is not None and cost.dollars >= adapter.request.dollars

    def _charge(self, cost: Cost, force: bool = False) -> None:
        charge = round(cost.dollars, 6), cost.estimated
        if force or charge != (self.attempt.cost_usd, self.attempt.estimated):
            self.attempt.cost_usd, self.attempt.estimated = charge
            self.attempt.seconds = round(time.time() - self.attempt.started_at, 2)
            runs.save(self._run, durable=False)

    def _show(self, events: Iterable[Event]) -> None:
        for kind, text in events:
            if kind != "say":
                text = text.replace(self.adapter.request.directory + os.sep, "")
            text = leaks.mask(text)
            if kind == "denied" and len(self.attempt.denials) < 50:
                self.attempt.denials = list(dict.fromkeys([*self.attempt.denials, clip(one_line(text), 300)]))
            event = Event(kind, clip(text, 20_000))
            runs.log(self._run, f"{kind}: {event.text}")
            if kind not in ("notice", "denied"):  # these may trail the last message
                self._release("say")
            if kind == "say":
                self._unshown = event.text
            else:
                self._progress(event)

    def _release(self, kind: Literal["say", "answer"]) -> None:
        """A message is held until what follows it tells whether it was the last."""
        text, self._unshown = self._unshown, ""
        if text:
            self._progress(Event(kind, text))

    def _settle(self, status: int) -> None:
        adapter, attempt = self.adapter, self.attempt
        complaint = self._complaint.text().strip()
        adapter.close(complaint)
        ending = adapter.ending
        if ending and ending.outcome == "done":
            # An answer that was complete before relay stopped the client stands.
            ending = ending if status == 0 or self._stopped else None
        elif self._stopped:
            ending = self._stopped
        crashed = f"It ended with status {status} and no result. {complaint}"
        attempt.outcome, problem, attempt.resets_at = ending or Ending("failed", crashed)
        attempt.problem = clip(leaks.mask(problem.strip()), 2000)
        attempt.message, attempt.model = clip(leaks.mask(adapter.message), 100_000), adapter.model
        # A request that was cut off may be billed; one that was refused is not.
        cut_off = self._stopped and not adapter.hopeless
        may_be_billed = attempt.outcome == "done" or (adapter.session and (cut_off or not adapter.ending))
        cost = adapter.cost()
        if cost is None or (cut_off and not cost.dollars):
            cost = adapter.assumed_cost() if may_be_billed else Cost(0.0, estimated=False)
        self._charge(cost, force=True)
        limits.note(attempt.agent, attempt.outcome, attempt.resets_at)
        self._release("answer" if attempt.outcome == "done" else "say")
        for model in sorted(adapter.prices.unknown):
            rate = f"${CAUTIOUS['input']:g} in and ${CAUTIOUS['output']:g} out per million tokens"
            self._show(
                [
                    Event(
                        "notice",
                        f"No price is known for {model or 'this model'}: charged at {rate}. See run.prices.",
                    )
                ]
            )
        runs.log(self._run, f"end: {attempt.outcome}, {dollars(*cost)}. {attempt.problem}")


@contextlib.contextmanager
def _noting_interrupts() -> Iterator[list[int]]:
    """An exception could fall between reading the agent's output and counting it."""
    noted: list[int] = []
    endings = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    raising = [each for each in endings if signal.getsignal(each) is signal.default_int_handler]
    for ending in raising:
        signal.signal(ending, lambda number, _: noted.append(number))
    try:
        yield noted
    finally:
        for ending in raising:
            signal.signal(ending, signal.default_int_handler)


def report(run: Run, progress: Progress, event: Event) -> None:
    runs.log(run, f"{event.kind}: {event.text}")
    progress(event)
