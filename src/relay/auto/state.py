"""What an autonomous run was asked to do and how far it has come: all that resuming it needs."""

import msgspec

from relay import leaks
from relay.errors import RelayError
from relay.session import runs
from relay.session.runs import Run

ACCEPTED = ("verified", "passing")
KINDS = ("auto", "plan")


class Terms(msgspec.Struct, kw_only=True):
    """What the user agreed to."""

    checks: list[str]
    folder: str = ""  # where the checks run, from the project's root
    setup: str = ""
    max_retries: int
    max_cost: float
    seconds: float
    only: str = ""
    prefer: str = ""
    wait: bool = False
    allow_test_changes: bool = False
    mode: str = "commit"
    in_place: bool = False


class Try(msgspec.Struct, kw_only=True):
    """An attempt that was not accepted."""

    agent: str
    approach: str
    files: list[str]
    problem: str
    signature: str


class Step(msgspec.Struct, kw_only=True):
    """`relay auto` has one. A plan has one an item, and a last one for the overall check."""

    task: str
    checks: list[str] = []  # none: the run's own
    is_overall: bool = False
    status: str = "pending"
    is_done: bool = False
    has_begun: bool = False
    was_cut_off: bool = False  # the agent's last turn did not reach its end
    prefer: str = ""  # named on resuming; for the next attempt alone
    evidence: list[str] = []
    tries: list[Try] = []


class State(msgspec.Struct, kw_only=True):
    terms: Terms
    base: str  # the commit that the run builds on
    base_branch: str = ""
    holds_users_work: bool = False  # `base` is a commit of what the user had not committed
    steps: list[Step] = []
    tracker: str = ""  # absolute
    extras: list[str] = []  # dependencies and by-products, which no commit may hold
    swapped: list[str] = []  # in place, during a check: the tree on disk, and the one to put back
    reason: str = ""  # why the run was not accepted
    pull_request: str = ""
    applied: str = ""  # the commit that was merged into the user's files, with no commit of theirs
    lost_secret: bool = False  # a check holds a secret, and was stored without it


def load(run: Run) -> State:
    try:
        return msgspec.convert(run.state, State)
    except msgspec.ValidationError as error:
        raise RelayError(f"{runs.path(run, 'run.json')} is damaged: {error}.") from error


def save(run: Run, state: State) -> None:
    run.state = _masked(state)
    runs.save(run)


def tip(run: Run, state: State) -> str:
    return run.commits[-1] if run.commits else state.base


def _masked(state: State) -> dict[str, object]:
    stored = msgspec.to_builtins(state)
    stored["steps"] = leaks.mask_strings(stored["steps"])
    stored["terms"]["checks"] = [leaks.mask(check) for check in state.terms.checks]
    stored["terms"]["setup"] = leaks.mask(state.terms.setup)
    stored["reason"] = leaks.mask(state.reason)
    return {**stored, "lost_secret": state.lost_secret or stored["terms"]["checks"] != state.terms.checks}
