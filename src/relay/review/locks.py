"""A manifest whose dependencies changed while its lock file did not."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from relay.index import kinds
from relay.review.change import Change
from relay.review.edit import Edit
from relay.review.findings import Finding

LOCKS = {
    "package.json": (
        "package-lock.json",
        "npm-shrinkwrap.json",
        "yarn.lock",
        "pnpm-lock.yaml",
        "bun.lock",
        "bun.lockb",
    ),
    "composer.json": ("composer.lock",),
    "pyproject.toml": ("uv.lock", "poetry.lock", "pdm.lock"),
    "Pipfile": ("Pipfile.lock",),
    "Cargo.toml": ("Cargo.lock",),
    "go.mod": ("go.sum",),
    "Gemfile": ("Gemfile.lock",),
}
_SECTION = (
    r"(?:dev|optional|build)?-?[dD]ependencies|dependency-groups|require(?:-dev)?|(?:dev-)?packages"
    r"|resolutions|overrides"
)
_PINS = ("version", "rev", "tag", "branch")
_LINES = {
    "go.mod": r"(?m)^(?:require)?[ \t]+(\S+) (v\S+)",
    "Gemfile": r"(?m)^[ \t]*gem[ (]+[\"']([^\"']+)[\"']((?:, *[\"'][^\"'\n]*[\"'])*)",
}


def find(change: Change) -> Iterator[Finding]:
    changed = {edit.path for edit in change.files}
    for edit in change.files:
        folder, name = posixpath.split(edit.path)
        if name not in LOCKS or not (edit.before and edit.after) or kinds.is_skipped(edit.path):
            continue
        try:
            before, after = _dependencies(name, edit.before), _dependencies(name, edit.after)
        except (ValueError, TypeError, RecursionError):
            continue  # no manifest any more, or yet; a syntax error has its own finding
        parts = folder.split("/") if folder else []
        nearest_first = [
            "/".join([*parts[:depth], lock]) for depth in range(len(parts), -1, -1) for lock in LOCKS[name]
        ]
        if before != after and changed.isdisjoint(nearest_first[: len(LOCKS[name])]):
            texts = change.read(nearest_first)
            lock = next((path for path in nearest_first if path in texts), None)
            if lock and lock not in changed:
                yield from _stale(edit, before, after, lock, texts[lock].decode(errors="replace").lower())


def _stale(
    edit: Edit, before: set[tuple[str, str]], after: set[tuple[str, str]], lock: str, locked: str
) -> Iterator[Finding]:
    beside = posixpath.dirname(lock) == posixpath.dirname(edit.path)
    if not beside and not all(
        name.lower().replace("_", "-") in locked.replace("_", "-") for name, _ in before
    ):
        return  # a lock further up that belongs to another project
    differing = before ^ after
    if lock.endswith("go.sum"):  # it keeps sums that are no longer needed, with no harm
        differing = {pair for pair in after - before if " ".join(pair).lower() not in locked}
    elif lock.endswith("Cargo.lock") and dict(before).keys() == dict(after).keys():
        differing = {pair for pair in after - before if not _cargo_keeps(*pair, locked)}
    if names := sorted({name for name, _ in differing}):
        shown = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")
        lines = edit.after.split(b"\n")
        places = [n for hunk in edit.hunks for n in hunk.new if names[0].encode() in lines[n - 1]]
        line = places[0] if places else edit.line_now(edit.hunks[0].old.start)
        yield Finding("stale-lock", "warn", edit.path, line, f"{shown} changed here, and {lock} did not.")


def _cargo_keeps(name: str, wanted: str, locked: str) -> bool:
    """Cargo leaves the lock alone while a version in it meets the requirement."""
    if not (match := re.fullmatch(r"([\^~=]?) *(\d+(?:\.\d+)*)", wanted)):
        return not wanted or f'name = "{name.lower()}"\nversion = "{wanted.lstrip("^=~")}"' in locked
    least = [*map(int, match[2].split("."))]
    up_to_first_nonzero = next((place for place, part in enumerate(least, 1) if part), len(least))
    fixed = least[: {"=": 3, "~": 2}.get(match[1], up_to_first_nonzero)]
    found = re.findall(rf'name = "{re.escape(name.lower())}"\s+version = "(\d+)\.(\d+)\.(\d+)', locked)
    return any(
        have >= least and have[: len(fixed)] == fixed for have in ([*map(int, each)] for each in found)
    )


def _dependencies(name: str, data: bytes) -> set[tuple[str, str]]:
    """Each name, with the version that is asked for."""
    text = data.decode("utf-8-sig", errors="replace")
    if name in _LINES:
        # Go keeps no sum for what it excludes, or for a module that is replaced by a folder.
        local = re.findall(r"(\S+)(?: v\S+)? => [./]", text) if name == "go.mod" else []
        text = re.sub(r"(?m)^exclude \([^()]*\)", "", text.replace("'", '"'))
        pairs = re.findall(_LINES[name], text)
        return {(each, "".join(wanted.split())) for each, wanted in pairs if each not in local}
    import tomllib  # late: few changes hold TOML

    document = json.loads(text) if name.endswith(".json") else tomllib.loads(text)
    if name == "pyproject.toml":  # other tools' tables have `packages` and `dependencies` too
        tools = dict(document.pop("tool", {}))
        document |= {tool: tools[tool] for tool in ("poetry", "pdm", "uv") if tool in tools}
    return set(_walk(document, listing=False))


def _walk(value: Any, *, listing: bool) -> Iterator[tuple[str, str]]:
    if isinstance(value, list) and listing:
        requirements = (
            re.match(r"([\w.-]+)(.*)", "".join(each.split())) for each in value if isinstance(each, str)
        )
        yield from ((match[1], match[2]) for match in requirements if match)
    for key, inner in value.items() if isinstance(value, dict) else ():
        if not listing or isinstance(inner, list):
            yield from _walk(inner, listing=listing or bool(re.fullmatch(_SECTION, key)))
        elif isinstance(inner, dict):
            yield key, next((str(inner[pin]) for pin in _PINS if pin in inner), "")
        else:
            yield key, str(inner)
