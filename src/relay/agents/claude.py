"""Claude Code, run headless."""

import json
import os
import re
import signal
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field

from relay.agents.call import Adapter, Amount, Cost, Count, Ending, Event, Moment, Request, SessionId, decode
from relay.agents.prices import Prices, Tokens
from relay.process import run as process

_CREDENTIALS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
# The user's own allow rules, hooks and MCP servers would each make `dontAsk` more than read-only.
_READ_ONLY = (
    *("--permission-mode", "dontAsk", "--tools", "Read,Grep,Glob", "--strict-mcp-config"),
    *("--setting-sources", "user", "--settings", '{"disableAllHooks":true}', "--no-session-persistence"),
)
_TOOL_EVENTS: dict[str, Any] = {"Bash": "run", "Edit": "edit", "Write": "edit", "NotebookEdit": "edit"}
_SIMPLE_COMMAND = re.compile(r"""(?:'[^']*'|"[^"]*"|>&|\\.|[^&|;\n])+""")
_SUBJECTS = ("command", "file_path", "notebook_path", "pattern", "url", "query", "description")


class _Usage(Struct):
    input_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    output_tokens: Count | None = None

    def tokens(self) -> Tokens:
        cached, written = self.cache_read_input_tokens, self.cache_creation_input_tokens
        return Tokens(self.input_tokens or 0, cached or 0, written or 0, self.output_tokens or 0)


class _Block(Struct):
    type: str = ""
    text: str = ""
    name: str = ""
    input: dict[str, Any] = {}


class _Message(Struct):
    id: str = ""
    model: str = ""
    content: list[_Block] | str = []
    usage: _Usage | None = None


class _Partial(Struct):
    message: _Message | None = None
    usage: _Usage | None = None


class _Share(Struct, rename="camel"):
    input_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0
    output_tokens: Count = 0
    cost: Amount = field(default=0.0, name="costUSD")
    cost_basis: str = ""


class _Denial(Struct):
    tool_name: str = ""
    tool_input: dict[str, Any] = {}


class _Limit(Struct, rename="camel"):
    status: str = ""
    resets_at: Moment | None = None


class _Line(Struct):
    type: str
    subtype: str = ""
    session_id: SessionId = ""
    model: str | None = None
    message: _Message | str | None = None
    event: _Partial | str | None = None
    parent_tool_use_id: str | None = None
    error: Any = None
    attempt: int = 0
    rate_limit_info: _Limit | None = None
    is_error: bool = False
    result: str | None = None
    errors: list[Any] = []
    api_error_status: int | None = None
    num_turns: int | None = None
    total_cost_usd: Amount | None = None
    model_usage_since_last_result: dict[str, _Share] | None = None
    permission_denials: list[_Denial] = []
    structured_output: Any = None
    startup_failure_reason: str | None = None


class Claude(Adapter):
    stop_signal = signal.SIGINT  # the only one after which it still reports its cost

    def __init__(self, request: Request, prices: Prices) -> None:
        super().__init__(request, prices)
        # Its own cap counts at its own prices, and would stop a cheaper model with money left.
        self.keeps_to_cap = request.model not in prices.chosen
        self._error: object = None
        self._resets_at: float | None = None
        self._reported: Cost | None = None
        self._unreported: dict[str, tuple[str, Tokens]] = {}  # by message, since the last result
        self._streaming: dict[str | None, _Message] = {}

    @staticmethod
    def is_logged_in() -> bool:
        return any(map(os.environ.get, _CREDENTIALS)) or (
            process.run(["claude", "auth", "status"], timeout=10).status == 0
        )

    @staticmethod
    def interactive(request: Request) -> list[str]:
        resume = ["--resume", request.session] if request.session else []
        return ["claude", *_own_flags(request), *resume, "--", _as_text(request)]

    def command(self, scratch: str) -> list[str]:
        request = self.request
        # Only the partial messages tell a reply's length before the very end.
        argv = ["claude", "-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages"]
        if request.schema:
            argv += [*_own_flags(request), *_READ_ONLY, "--json-schema", json.dumps(request.schema)]
        else:
            argv += ["--permission-mode", "acceptEdits", *_own_flags(request), *_allowing(request)]
        resume = ["--resume", request.session] if request.session else []
        cap = ["--max-budget-usd", f"{max(request.dollars, 1e-6):.6f}"] if self.keeps_to_cap else []
        return [*argv, *resume, *cap]

    def environment(self) -> dict[str, str]:
        # Work in the background would keep the process alive after its answer.
        return {"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}

    def prompt(self) -> str:
        return _as_text(self.request)

    def read(self, line: bytes) -> Iterator[Event]:
        event = decode(line, _Line)
        if event is None:
            return
        if event.subtype == "init":
            self.session, self.model = event.session_id, event.model or self.model
        elif event.subtype == "api_retry":
            # It would go on for three minutes. One retry is allowed, which may renew an expired login.
            if event.error == "authentication_failed" and event.attempt > 1:
                self.ending, self.hopeless = Ending("logged-out", "Its credential was refused."), True
            yield Event("notice", f"Claude Code is retrying a request ({event.error}).")
        elif isinstance(event.event, _Partial):
            if event.event.message:
                self._streaming[event.parent_tool_use_id] = event.event.message
            if message := self._streaming.get(event.parent_tool_use_id):
                self._meter(message, event.event.usage or message.usage)
        elif event.type == "assistant" and isinstance(event.message, _Message):
            self._error = event.error
            if not event.error:
                yield from self._said(event.message, by_helper=bool(event.parent_tool_use_id))
        elif event.type == "rate_limit_event" and (limit := event.rate_limit_info):
            self._resets_at = limit.resets_at if limit.status == "rejected" else None
        elif event.type == "result":
            self._take_result(event)
            for denial in event.permission_denials:
                yield Event("denied", f"{denial.tool_name}: {_subject(denial.tool_input)}")

    def cost(self) -> Cost | None:
        if not self._unreported:
            return self._reported
        since = sum(self.prices.of(model, tokens) for model, tokens in self._unreported.values())
        return Cost(since + (self._reported.dollars if self._reported else 0), estimated=True)

    def _said(self, message: _Message, by_helper: bool) -> Iterator[Event]:
        self._meter(message, message.usage)
        for block in message.content if isinstance(message.content, list) else ():
            if block.type == "text" and block.text.strip() and not by_helper:
                self.message = block.text
                yield Event("say", block.text)
            elif block.type == "tool_use" and block.name in _TOOL_EVENTS:
                yield Event(_TOOL_EVENTS[block.name], _subject(block.input))
            elif block.type == "tool_use" and block.name != "StructuredOutput":
                yield Event("read", f"{block.name} {_subject(block.input)}")

    def _meter(self, message: _Message, usage: _Usage | None) -> None:
        """Several events repeat one message's usage, each as far as it was known."""
        if usage and any(tokens := usage.tokens()):
            _, known = self._unreported.get(message.id, ("", tokens))
            self._unreported[message.id] = (message.model or self.model, Tokens(*map(max, known, tokens)))

    def _take_result(self, result: _Line) -> None:
        # The total includes a resumed session's earlier calls, so it serves only when shares are missing.
        if result.model_usage_since_last_result is not None:
            costs = [self._priced(*share) for share in result.model_usage_since_last_result.items()]
            costs += [self._reported] if self._reported else []
            self._reported = Cost(sum(cost.dollars for cost in costs), any(cost.estimated for cost in costs))
        elif result.total_cost_usd is not None:
            self._reported = Cost(result.total_cost_usd, estimated=bool(self.request.session))
        if self._reported and self._reported.dollars:
            self._unreported.clear()
        self.session = self.session or (result.session_id if result.num_turns else "")
        self.lost_session = result.startup_failure_reason == "resume_target_not_found"
        self.answer = result.structured_output
        if not self.hopeless:
            self.ending = self._judge(result)

    def _priced(self, model: str, share: _Share) -> Cost:
        if share.cost_basis != "unknown" and model not in self.prices.chosen:
            return Cost(share.cost, estimated=False)
        cached, written = share.cache_read_input_tokens, share.cache_creation_input_tokens
        return Cost(
            self.prices.of(model, Tokens(share.input_tokens, cached, written, share.output_tokens)), True
        )

    def _judge(self, result: _Line) -> Ending:
        """Neither the exit status nor the subtype will do: an API failure is a "success"."""
        text = result.result or "; ".join(map(str, result.errors)) or result.subtype
        if result.subtype == "error_max_budget_usd":
            return Ending("over-budget")
        if not result.is_error and result.num_turns == 0:
            return Ending(
                "failed", f"It made no request; a hook may have blocked the prompt. {result.result or ''}"
            )
        if not result.is_error and result.subtype in ("success", ""):
            self.message = result.result or self.message
            return Ending("done")
        spend_cap = result.api_error_status == 400 and "usage limit" in text
        if (
            self._error in ("rate_limit", "billing_error")
            or result.api_error_status in (429, 529)
            or spend_cap
        ):
            return Ending("limited", text, self._resets_at)
        if self._error == "authentication_failed" or result.api_error_status == 401:
            return Ending("logged-out", text)
        return Ending("failed", text)


def _own_flags(request: Request) -> list[str]:
    return [*(["--model", request.model] if request.model else []), *request.args]


def _allowing(request: Request) -> list[str]:
    """Each part of a compound command is judged by itself, and so needs a rule of its own."""
    parts = dict.fromkeys(part.strip() for check in request.checks for part in _SIMPLE_COMMAND.findall(check))
    escaped = [re.sub(r"[\\()*]", r"\\\g<0>", part) for part in parts if part]
    rules = [f"Bash({part} *)" for part in escaped]
    # `--allowedTools` breaks a rule that has brackets in it, but `--settings` can be given only once.
    if rules and any(flag.startswith("--settings") for flag in request.args):
        return ["--allowedTools", *rules]
    return ["--settings", json.dumps({"permissions": {"allow": rules}})] if rules else []


def _subject(tool_input: dict[str, Any]) -> str:
    return next((str(tool_input[key]) for key in _SUBJECTS if key in tool_input), "")


def _as_text(request: Request) -> str:
    """Claude Code runs a leading `/name`, and replaces `@path` with that file, wherever it is.

    An `@` is left as it is only where it cannot begin a path, as in a decorator or a diff's hunk header.
    """
    entries = tuple(name.casefold() for name in os.listdir(request.directory))

    def defuse(match: re.Match[str]) -> str:
        rest = match[1].casefold()
        harmless = re.match(r"@|\w[^:]*$", rest) and not rest.startswith((*entries, "agent-"))
        return "@" if harmless else "\\@"

    text = re.sub(r"(?<![A-Za-z0-9\\])@(?=(\S{1,255}))", defuse, request.prompt)
    return f"Task: {text}" if text.lstrip().startswith(("/", "!")) else text
