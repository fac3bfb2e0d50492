"""What every client's adapter is asked, and what it tells."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

import msgspec

from relay.agents.prices import CAUTIOUS, Prices, Tokens, at_rates

Outcome = Literal[
    "running", "done", "failed", "limited", "logged-out", "over-budget", "timed-out", "interrupted"
]
Count = Annotated[int, msgspec.Meta(ge=0, le=10**12)]
Amount = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
SessionId = Annotated[str, msgspec.Meta(pattern=r"\A(\w[\w-]{0,99})?\Z")]
Moment = Annotated[float, msgspec.Meta(ge=0, le=1e11)]
_Shape = TypeVar("_Shape")


class Request(NamedTuple):
    prompt: str
    directory: str
    dollars: float = 0.0
    checks: Sequence[str] = ()  # commands that the agent may run
    session: str = ""  # to resume
    schema: Mapping[str, Any] | None = None  # makes the call read-only, with an answer of this shape
    model: str = ""
    args: Sequence[str] = ()  # the user's own


class Event(NamedTuple):
    # An "answer" is the last message of a call that finished. Adapters tell it as a "say".
    kind: Literal["say", "answer", "edit", "run", "read", "denied", "notice", "start"]
    text: str


class Cost(NamedTuple):
    dollars: float
    estimated: bool


class Ending(NamedTuple):
    outcome: Outcome
    problem: str = ""
    resets_at: float | None = None


class Adapter(ABC):
    """One headless call: how to start it, and what its output has told so far."""

    stop_signal: int
    keeps_to_cap: bool  # by itself, so that relay's own meter is only a second line

    def __init__(self, request: Request, prices: Prices) -> None:
        self.request = request
        self.prices = prices
        self.session = ""
        self.model = request.model
        self.message = ""
        self.answer: object = None
        self.ending: Ending | None = None  # set by structured errors only, never by what the agent says
        self.hopeless = False  # the client is retrying what cannot succeed
        self.lost_session = False

    @staticmethod
    @abstractmethod
    def is_logged_in() -> bool:
        """Whether it has a credential; only a call can tell whether that works."""

    @staticmethod
    @abstractmethod
    def interactive(request: Request) -> list[str]:
        """The command that opens the client's own UI."""

    @abstractmethod
    def command(self, scratch: str) -> list[str]:
        """`scratch` is a folder for files that the call needs."""

    @abstractmethod
    def environment(self) -> dict[str, str]: ...

    @abstractmethod
    def prompt(self) -> str: ...

    @abstractmethod
    def read(self, line: bytes) -> Iterator[Event]:
        """Take one line of the client's output. Unknown and malformed lines are skipped."""

    @abstractmethod
    def cost(self) -> Cost | None:
        """Of this call alone; None while nothing is known."""

    def poll(self) -> Iterator[Event]:
        """Look at whatever the client writes elsewhere than to its output."""
        return iter(())

    def close(self, complaint: str) -> None:  # noqa: B027 - optional
        """The process has ended; `complaint` is the end of its stderr."""

    def assumed_cost(self) -> Cost:
        """For one request whose usage was never told: the client's own instructions, the prompt, a reply."""
        return Cost(at_rates(CAUTIOUS, Tokens(10_000 + len(self.request.prompt) // 3, 0, 0, 500)), True)


def decode(line: bytes, shape: type[_Shape]) -> _Shape | None:
    try:
        # msgspec's own parser would refuse a whole line for half an emoji, which clipped output often holds.
        value = json.loads(line.decode(errors="replace"), object_pairs_hook=_without_nulls)
        return msgspec.convert(value, shape, strict=False)
    except (ValueError, RecursionError):
        return None


def _without_nulls(fields: list[tuple[str, object]]) -> dict[str, object]:
    """The clients write null for many a field that they have no value for."""
    return {name: value for name, value in fields if value is not None}
