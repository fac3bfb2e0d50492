"""Every command, hook and MCP tool, as a ratio to `python -c pass`, with peak memory.

    python -m benchmarks.everything SMALL_REPOSITORY LARGE_REPOSITORY [--only WORD]

Each repository is cloned, and timed with 100 records in the store and with 100,000. Commands that start an
agent run the real Claude Code against a scripted model that answers at once, so they include its start.
"""

import argparse
import concurrent.futures
import itertools
import json
import posixpath
import statistics
import subprocess
import time

import psutil

from benchmarks import made_up_store
from benchmarks.timing import BARE_PYTHON, Timing, measure, once, scratch_box
from tests.harness import clients

TASK = "show a clear error when the configuration file cannot be parsed"
QUICK, SLOW = 9, 3


def prepare(box, repository, records):
    box.git("clone", "-q", "--bare", repository, "remote.git")
    box.git("clone", "-q", "remote.git", "app")
    box.cwd = box.folder / "app"
    box.git("switch", "-qc", "benchmark")
    claude = clients.Claude(box)
    box.relay("init", "--yes", timeout=900)
    box.git("status")  # until git is asked once, it hashes a fresh clone's files again on every call
    box.relay("history", "README.md")  # reads the older history, as the background job would
    # In a process of its own: a child's peak memory is never reported below its parent's.
    with concurrent.futures.ProcessPoolExecutor(1) as pool:
        words = pool.submit(made_up_store.fill, box, records).result()
    return claude, words


def hooks(box):
    numbers = itertools.count()

    def event(name, fresh=False, **fields):
        payload = {"hook_event_name": name, "cwd": str(box.cwd), **fields}
        session = lambda: f"s{next(numbers)}" if fresh else "same"  # noqa: E731
        return ["hook", "claude"], {"before": lambda: json.dumps({**payload, "session_id": session()})}

    yield "hook: session start", *event("SessionStart", True, source="startup")
    yield "hook: prompt, nothing to add", *event("UserPromptSubmit", prompt=TASK)
    yield "hook: first prompt", *event("UserPromptSubmit", True, prompt=TASK)
    yield "hook: /resume", *event("UserPromptExpansion", command_name="relay:resume", command_args="work-0")
    yield "hook: end of turn", *event("Stop")
    yield "hook: before compaction", *event("PreCompact", trigger="auto")


def reading(box, word, source):
    box.relay("track", "plan")
    shown = {TASK: "TASK", word: "WORD", source: "PATH", "work-0": "NAME", "benchmark": "BRANCH"}
    folder = posixpath.dirname(source) or "."
    shown |= {
        "ABSENT_WORD": "WORD, found nowhere",
        "vpn": "WORD of three letters, found nowhere",
        f"{source}.absent": "PATH, found nowhere",
        folder: "FOLDER",
    }
    for args in (
        [],
        ["--help"],
        ["handovers"],
        ["handovers", "work-0", "-n", "3"],
        ["autosaves"],
        ["resume", "work-0"],
        ["context"],
        ["context", TASK],
        ["locate", TASK],
        ["symbols", "main"],
        ["search", word],
        ["search", "ABSENT_WORD"],
        ["search", "vpn"],
        ["history"],
        ["history", "-w", "work-0"],
        ["history", "-w", "benchmark"],
        ["history", "-w", "main"],
        ["history", source],
        ["history", f"{source}.absent"],
        ["history", folder],
        ["digest"],
        ["status"],
        ["advise"],
        ["runs"],
        ["config"],
        ["completion", "bash"],
        ["why", TASK],
        ["export", "work-0", "--output", "-"],
        ["auto", TASK, "--until", "true", "--dry-run", "--start", "head", "--yes"],
    ):
        telling = args[:3] if "-w" in args else args[:2]
        yield " ".join(["relay", *(shown.get(arg, arg) for arg in telling)]), args, {}


def writing(box, source):
    numbers = itertools.count()
    draft = json.dumps({"topic": "Parser errors", "next_steps": [f"Change `main` in {source}"]})

    def edit():
        with open(box.cwd / source, "a") as file:
            file.write("\n")

    def save_with_changes():
        edit()
        box.handover("moving", "--with-changes")
        box.git("checkout", "-q", "--", source)

    def edit_and_commit():
        edit()
        box.git("-c", "core.hooksPath=/dev/null", "commit", "-qam", "Edit")

    slow = {"runs": SLOW}
    yield "relay handover", ["handover", "work-0", "--file", "-"], {"stdin": draft, **slow}
    yield "relay remember", ["remember", "a fact"], slow
    yield "relay track", ["track", "plan"], slow
    yield "relay close", ["close", "done"], {"before": lambda: box.handover("done"), **slow}
    yield "relay forget", ["forget", "done", "--yes"], {"before": lambda: box.handover("done"), **slow}
    imported = {"before": lambda: box.write({"../in.md": f"# Work {next(numbers)}\n"}), **slow}
    yield "relay import", ["import", "../in.md", "--yes"], imported
    yield "relay review", ["review"], {"before": edit, **slow}
    yield "relay summary", ["summary"], {"before": edit, **slow}
    yield "relay commit", ["commit", "--yes"], {"before": edit, **slow}
    yield "relay push", ["push", "--yes"], {"before": edit_and_commit, **slow}
    yield "relay apply", ["apply", "moving", "--yes"], {"before": save_with_changes, **slow}
    sync = ["sync", "--via", "origin", "--yes"]
    yield "relay sync, one new record", sync, {"before": lambda: box.handover("work-0"), **slow}
    yield "relay prune", ["prune", "--keep", "119"], {"before": lambda: box.handover("work-0"), **slow}
    yield "relay pause", ["pause", "--off"], {}
    yield "relay install", ["install", "--yes"], slow
    yield "relay init, again", ["init", "--yes"], slow
    yield "relay doctor", ["doctor"], {"statuses": (0, 1), **slow}
    yield "relay uninstall", ["uninstall", "--yes"], {"before": lambda: box.relay("init", "--yes"), **slow}


def with_agent(box, claude, source):
    def answers(*steps):
        return {
            "before": lambda: claude.model.script(*steps, {"text": "Done."}),
            "runs": 2,
            "statuses": (0, 1),
        }

    box.write({source: (box.cwd / source).read_text() + "\n"})
    review = {"tool": "StructuredOutput", "input": {"summary": "Fine.", "findings": []}}
    yield "relay TASK, with the client", [TASK, "--yes"], answers()
    yield "relay ai-review, with the client", ["ai-review"], answers(review)


def mcp_tools(box, word):
    calls = {
        "context": {},
        "locate": {"task": TASK},
        "search": {"words": word},
        "list_handovers": {},
        "resume": {"name": "work-0"},
        "remember": {"fact": "a fact"},
        "save_handover": {"name": "work-0", "topic": "Parser errors", "next_steps": ["Run the tests"]},
    }
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    bare = statistics.median(once(box, BARE_PYTHON)[0] for _ in range(QUICK))
    with subprocess.Popen(["relay", "mcp"], cwd=box.cwd, env=box.env, **pipes) as server:

        def ask(method, params):
            start = time.perf_counter()
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            reply = json.loads(server.stdout.readline())
            assert not reply["result"].get("isError"), reply
            return time.perf_counter() - start

        def timing(seconds):
            return Timing(seconds, seconds / bare, psutil.Process(server.pid).memory_info().rss / 1e6)

        hello = {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "b", "version": "0"},
        }
        yield "MCP: start", timing(ask("initialize", hello))
        print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=server.stdin, flush=True)
        for name, arguments in calls.items():
            times = [ask("tools/call", {"name": name, "arguments": arguments}) for _ in range(5)]
            yield f"MCP: {name}", timing(statistics.median(times))


def column(repository, records, only):
    with scratch_box() as box:
        claude, words = prepare(box, repository, records)
        source = box.json("locate", TASK)["files"][0]["path"]
        cases = itertools.chain(hooks(box), reading(box, words[0], source), with_agent(box, claude, source))
        if only in "MCP":
            yield from mcp_tools(box, words[0])
        for label, args, options in itertools.chain(cases, writing(box, source)):
            if only in label:
                yield label, measure(box, ["relay", *args], **{"runs": QUICK, **options})
        claude.model.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repositories", nargs="+")
    parser.add_argument("--records", type=int, nargs="+", default=[100, 100_000])
    parser.add_argument("--only", default="", help="time only what has this in its label")
    options = parser.parse_args()
    rows, headings = {}, []
    for repository, records in itertools.product(options.repositories, options.records):
        headings.append(f"{repository.rstrip('/').rpartition('/')[2]}, {records:,}")
        for label, timing in column(repository, records, options.only):
            print(f"{headings[-1]:20} {label:34} {timing}", flush=True)
            rows.setdefault(label, []).append(timing)
    print(f"\n| | {' | '.join(headings)} | Peak MB |\n|{'---|' * (len(headings) + 2)}")
    for label, timings in rows.items():
        ratios = " | ".join(f"{timing.ratio:.1f}" for timing in timings)
        print(f"| {label} | {ratios} | {max(timing.peak_mb for timing in timings):.0f} |")


if __name__ == "__main__":
    main()
