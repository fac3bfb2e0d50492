"""A store of any size: long chains of handovers that carry decisions, with runs and notes among them."""

import os
import random
import time
from unittest import mock

from relay import project
from relay.memory import copies, ledger, records, shortcuts, store

PER_WORKSTREAM = 200
DAYS = 1_000


def fill(box, total, kinds=("handover",) * 6 + ("run",) * 3 + ("note",)):
    """The newest workstream, `work-0`, is on the current branch; each of the others has its own."""
    chance = random.Random(1)
    vocabulary = [
        "".join(chance.choices("etaoinshrdlcumwfgypb", k=chance.randint(3, 9))) for _ in range(5_000)
    ]
    paths = box.git("ls-files", "-z").split("\0")[:-1]
    address, branch, commit = (
        "test@example.invalid",
        box.git("branch", "--show-current"),
        box.git("rev-parse", "HEAD~3"),
    )
    made, heads, decisions = [], {}, {}

    def sentence():
        return " ".join(chance.choices(vocabulary, k=8))

    def handover(name, number, at):
        held = decisions.setdefault(name, [])
        if len(held) < 8:
            held.append({"id": f"{number:08x}", "text": sentence(), "since": number, "by": address, "at": at})
        files = chance.sample(paths, 3)
        place = {"branch": branch if name == "work-0" else name, "commit": commit, "named": files}
        texts = {field: [sentence(), sentence()] for field in ("done", "next_steps")}
        return {"topic": sentence(), **texts, "files": files, "decisions": held, "environment": place}

    for number in range(1, total + 1):
        kind = kinds[number % len(kinds)]
        name = "" if kind == "note" else f"work-{(total - number) // PER_WORKSTREAM}"
        at = round(time.time() - DAYS * 86_400 * (1 - number / total))
        if kind == "handover":
            data = handover(name, number, at)
        elif kind == "run":
            data = {"task": sentence(), "status": "done", "files": chance.sample(paths, 3), "agent": "claude"}
        else:
            data = {"text": sentence()}
        parents = heads.get(name, []) if kind == "handover" else []
        envelope = {"v": 1, "kind": kind, "name": name, "counter": number, "saved_at": at, "author": address}
        body = records.encode({**envelope, "parents": parents, "data": data})
        made.append(records.decode(records.identify(body), body))
        if kind == "handover":
            heads[name] = [made[-1].id]
    with mock.patch.dict(os.environ, box.env, clear=True):
        here = project.find(box.cwd)
        with store.Writing() as db:
            outcome = ledger.take(db, ledger.Author(here, address), made)
        copies.update(here, outcome)
        shortcuts.catch_up()  # as the background job would
    return vocabulary
