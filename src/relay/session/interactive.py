"""Opening a client's own UI, briefed."""

import os
import signal

from relay import config
from relay.agents.adapters import ADAPTERS
from relay.agents.call import Request
from relay.errors import RelayError, UsageError
from relay.memory import marks
from relay.process import run as process
from relay.project import Project
from relay.session import call, prompts, routing
from relay.text import encodable, size

_MAX_ARGUMENT_BYTES = 120_000  # Linux refuses 128 KiB


def require_terminal(otherwise: str) -> None:
    """Without one Codex refuses to start, and Claude Code runs headless, with no cap or time limit."""
    for descriptor, stream in enumerate(("input", "output")):
        if not os.isatty(descriptor):
            cause = f"An agent's own UI needs a terminal, and standard {stream} is not one."
            raise RelayError(cause, f"Run this in a terminal, with no pipe or redirection. {otherwise}")


def open_client(project: Project, agent: str, briefing: str, prompt: str, session: str = "") -> int:
    """Returns the client's exit status. The user answers its questions, so relay sets no limits."""
    routing.require_agents(project, agent)
    # The UI needs stdin for the keyboard, so here alone the prompt is an argument.
    first_message = encodable(prompts.framed(briefing) + prompt).replace("\0", "")
    if size(first_message) > _MAX_ARGUMENT_BYTES:
        raise UsageError("That is too long to open an agent with.", "Put it in a file, and name that file.")
    request = call.with_settings(
        Request(first_message, project.root, session=session), agent, config.load(project)
    )
    prompts.write_context(project.root, briefing)
    if session:
        marks.clear(session, "run")  # from here on it is the user's, and is autosaved
    argv, env = ADAPTERS[agent].interactive(request), call.environment({"RELAY_BRIEFED": "1"})
    on_interrupt = signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is meant for the client
    try:
        return process.run(argv, cwd=project.root, env=env, capture=False).status
    finally:
        signal.signal(signal.SIGINT, on_interrupt)
