"""Where each client keeps its transcripts, and which of its sessions are alive. Session start asks this."""

import fcntl
import json
import os
import re

from relay import files
from relay.agents.clients import CLAUDE, CODEX
from relay.errors import RelayError

_CLAUDE_NAME_LENGTH = 200  # a longer folder name is cut, and a hash added
_UUID_LENGTH = 36


def folders(root: str, days: int | None = None) -> dict[str, str]:
    """The folders that may hold this worktree's transcripts, each with its agent.

    Codex files all projects' sessions by the day they began; `days` keeps only the latest of those folders.
    """
    projects, own = os.path.join(CLAUDE.home, "projects"), _claude_name(root)
    found = {
        os.path.join(projects, name): CLAUDE.name
        for name in files.list_folder(projects)
        if name == own or name.startswith(f"{own}-")
    }
    return found | dict.fromkeys(_newest_leaves(os.path.join(CODEX.home, "sessions"), 3, days), CODEX.name)


def agent_of(path: str) -> str:
    return CODEX.name if os.path.basename(path).startswith("rollout-") else CLAUDE.name


def session_of(agent: str, path: str) -> str:
    stem = os.path.basename(path).removesuffix(".jsonl")
    return stem[-_UUID_LENGTH:] if agent == CODEX.name else stem


def find(root: str, session: str) -> tuple[str, str] | None:
    """The agent and the transcript of a session, wherever it was started."""
    projects = os.path.join(CLAUDE.home, "projects")
    for name in files.list_folder(projects):
        if os.path.isfile(path := os.path.join(projects, name, f"{os.path.basename(session)}.jsonl")):
            return CLAUDE.name, path
    for folder, agent in folders(root).items():
        for name in files.list_folder(folder) if agent == CODEX.name else ():
            if name.endswith(f"-{session}.jsonl"):
                return agent, os.path.join(folder, name)
    return None


def origins(path: str) -> set[str]:
    """Claude Code copies a session's lines into its fork, and only its replies still say whose they were."""
    with open(path, "rb") as file:
        found = map(re.compile(rb'"requestSessionId":"([\w-]+)"').search, file)
        return {match[1].decode() for match in found if match}


def belongs(path: str, root: str) -> bool:
    """Whether the session began in this worktree, and not in a namesake, a submodule or a nested worktree."""
    folder = first_directory(path)
    if folder is None:
        return os.path.basename(os.path.dirname(path)) == _claude_name(root)
    if folder != root and "\0" not in folder and os.path.isabs(folder):
        folder = os.path.realpath(folder)
    while folder.startswith(f"{root}/") and os.path.isdir(folder) and not os.path.lexists(f"{folder}/.git"):
        folder = os.path.dirname(folder)
    return folder == root


def is_running(agent: str, session: str) -> bool:
    return _codex_is_running(session) if agent == CODEX.name else _claude_is_running(session)


def _claude_name(root: str) -> str:
    # JavaScript sees a character beyond the basic plane as two.
    name = "".join(c if c.isascii() and c.isalnum() else "-" * (1 + (ord(c) > 0xFFFF)) for c in root)
    return name[:_CLAUDE_NAME_LENGTH]


def _newest_leaves(folder: str, depth: int, limit: int | None) -> list[str]:
    found: list[str] = []
    for name in filter(str.isdigit, reversed(files.list_folder(folder))):
        if limit is not None and len(found) >= limit:
            break
        inner = f"{folder}/{name}"
        found += _newest_leaves(inner, depth - 1, limit and limit - len(found)) if depth > 1 else [inner]
    return found


def first_directory(path: str) -> str | None:
    for size in (4096, 1 << 16, 1 << 23):  # a long first prompt can come before it
        with open(path, "rb") as file:
            head = file.read(size)
        if rest := head.partition(b'"cwd":')[2][:8192]:
            try:
                return str(json.JSONDecoder().raw_decode(rest.decode(errors="replace").lstrip())[0])
            except (ValueError, RecursionError):
                continue
        directory, closed, _ = head.partition(b"<cwd>")[2].partition(b"</cwd>")  # Codex's earliest format
        if closed and not head.startswith(b'{"type"'):
            return os.fsdecode(directory)
    return None


def _claude_is_running(session: str) -> bool:
    """Claude Code keeps a file for each of its processes, which a kill leaves behind."""
    folder = os.path.join(CLAUDE.home, "sessions")
    for name in files.list_folder(folder):
        if name.endswith(".json") and name[:-5].isdecimal():
            try:
                entry = files.read_json(os.path.join(folder, name))
                if entry.get("sessionId") == session and _is_alive(int(name[:-5]), entry.get("procStart")):
                    return True
            except (OSError, OverflowError, RelayError):
                continue  # its process is gone, or is writing it
    return False


def _is_alive(pid: int, started: object) -> bool:
    os.kill(pid, 0)
    if not os.path.exists("/proc/self/stat"):
        return True
    fields = files.read_text(f"/proc/{pid}/stat").rpartition(")")[2].split()
    return fields[0] != "Z" and started in (None, fields[19])  # the start time tells a reused id


def _codex_is_running(session: str) -> bool:
    """Codex holds a lock on each open thread."""
    try:
        with open(os.path.join(CODEX.home, "thread-writer-locks", f"{session}.lock"), "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
