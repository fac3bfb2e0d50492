"""The one door to git."""

import os
from collections.abc import Callable, Mapping

from relay.errors import RelayError
from relay.process import run as process

# Inside a git hook these point at the repository that fired it, whichever one we mean to ask.
_REPOSITORY_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_EXTERNAL_DIFF",
    "GIT_DIFF_OPTS",
)


class GitError(RelayError):
    pass


def environment() -> dict[str, str]:
    """The user's identity, credentials and settings, with no tie to any one repository."""
    env = process.environment()
    for name in _REPOSITORY_VARIABLES:
        env.pop(name, None)
    return env


def attempt(
    cwd: str,
    *args: str,
    stdin: bytes | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
    capture: bool = True,
) -> process.Result:
    """Run git and leave judging its status to the caller. `env` is added to the usual environment."""
    argv = ["git", "-C", cwd, *args]
    return process.run(argv, env=_asking(env), stdin=stdin, timeout=timeout, capture=capture)


def start(cwd: str, *args: str, env: Mapping[str, str] | None = None) -> Callable[[], process.Result]:
    """Like `attempt`, but git works while relay does. Call what this returns for the result."""
    return process.start(["git", "-C", cwd, *args], _asking(env))


def run(
    cwd: str,
    *args: str,
    stdin: bytes | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
) -> bytes:
    return _output(args[0], attempt(cwd, *args, stdin=stdin, env=env, timeout=timeout))


def line(cwd: str, *args: str, stdin: bytes | None = None, env: Mapping[str, str] | None = None) -> str:
    return os.fsdecode(run(cwd, *args, stdin=stdin, env=env)).removesuffix("\n")


def fields(
    cwd: str, *args: str, stdin: bytes | None = None, env: Mapping[str, str] | None = None
) -> list[str]:
    """The output of a command that was given `-z`."""
    return _split(run(cwd, *args, stdin=stdin, env=env))


def ask_fields(cwd: str, *args: str) -> Callable[[], list[str]]:
    """Like `fields`, but git works while relay does."""
    asked = start(cwd, *args)
    return lambda: _split(_output(args[0], asked()))


def lookup(cwd: str, *args: str) -> str | None:
    """For questions that git answers with status 1 when the thing is not there."""
    return answer(args[0], attempt(cwd, *args))


def answer(command: str, result: process.Result) -> str | None:
    return None if result.status == 1 else os.fsdecode(_output(command, result)).removesuffix("\n")


def _output(command: str, result: process.Result) -> bytes:
    if result.status != 0:
        raise GitError(f"git {command} failed: {result.complaint}")
    return result.stdout


def _split(listing: bytes) -> list[str]:
    return os.fsdecode(listing).split("\0")[:-1]


def _asking(extra: Mapping[str, str] | None) -> dict[str, str]:
    # Without optional locks, a question never rewrites the index under the user's own git command.
    return {**environment(), "GIT_OPTIONAL_LOCKS": "0", **(extra or {})}
