"""Where every hook starts. It always exits 0, within its own deadline, and logs faults for `doctor`."""

import json
import os
import signal
import sys
from typing import NoReturn

from relay import faults, places
from relay.hook import dispatch

_DEADLINE_SECONDS = 6


def run_hook(args: list[str]) -> NoReturn:
    event = " ".join(args[:2])
    try:
        if args[:1] in (["job"], ["git"]):
            from relay.hook import jobs

            jobs.run(args[1:] if args[0] == "job" else ["catch-up", "."])
        elif (disabled := places.is_disabled()) or not places.is_paused():
            signal.signal(signal.SIGALRM, lambda *_: _give_up(event))
            signal.alarm(_DEADLINE_SECONDS)
            payload = json.loads(sys.stdin.buffer.read())
            event = f"{args[0]} {payload['hook_event_name']}"
            sys.stdout.buffer.write(dispatch.answer(args[0], payload, disabled=disabled))
            sys.stdout.flush()
    except BaseException as error:
        faults.log(event, error)
    os._exit(0)  # skips the interpreter's clean-up, a tenth of a hook's time


def _give_up(event: str) -> None:
    faults.log(event, f"gave up after {_DEADLINE_SECONDS} seconds")
    os._exit(0)
