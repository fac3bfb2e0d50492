"""Which client event leads to what. Every import is late, so that each event pays only for its own work."""

import json
import os
import time
from typing import Any

from relay.hook.event import Event
from relay.memory import marks

HINTED = "hinted"
_FEWEST_WORDS = 3


def answer(agent: str, payload: dict[str, Any], *, disabled: bool = False) -> bytes:
    event = Event(agent, payload)
    if disabled:  # a later catch-up cannot see this environment, and would read the transcript
        marks.note_disabled(event.session)
        return b""
    if os.environ.get("RELAY_RUN"):  # relay briefed this session itself, and keeps its own record of it
        if event.name == "SessionStart":
            marks.write(event.session, "run")
        return b""
    if event.name == "SessionStart":
        marks.note_enabled(event.session)
        if event.text("source") == "fork":
            marks.write(event.session, marks.FORKED, str(time.time()))
    if event.name == "UserPromptSubmit":
        return _as_context(event, _on_prompt(event))
    if event.name == "UserPromptExpansion":
        from relay.hook import commands

        return _as_context(event, commands.expand(event))
    from relay.hook import lifecycle

    if event.name == "SessionStart":
        return _as_context(event, lifecycle.start(event))
    if event.name in ("Stop", "PreCompact", "PostCompact", "SessionEnd"):
        return lifecycle.pause_in_work(event).encode(errors="backslashreplace")
    return b""


def _on_prompt(event: Event) -> str:
    prompt = event.text("prompt").strip()
    is_number = len(prompt) <= 4 and prompt.strip("#.)").isdigit()
    if is_number or (
        event.agent == "codex" and "$" in prompt and ("resume" in prompt or "handovers" in prompt)
    ):
        from relay.hook import commands

        if answered := commands.in_prompt(event, prompt):
            return answered
    if nudge := marks.read(event.session, "nudge"):
        marks.clear(event.session, "nudge")
        return nudge
    # Scripts without spaces have few words, but many bytes.
    is_task = (
        len(prompt.split(None, _FEWEST_WORDS)) >= _FEWEST_WORDS or len(prompt.encode(errors="replace")) > 20
    )
    if (
        not is_task
        or prompt.startswith(("/", "$", "!", "<"))
        or marks.read(event.session, HINTED) is not None
    ):
        return ""
    marks.write(event.session, HINTED)
    from relay.hook import first_prompt

    return first_prompt.answer(event, prompt)


def _as_context(event: Event, text: str) -> bytes:
    reply = {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}
    return json.dumps(reply).encode() if text else b""
