"""What a review can say about a change, and how a project silences it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from relay.errors import RelayError
from relay.globs import matches

Severity = Literal["block", "warn", "note"]

MAX_PER_FILE = 20  # of one kind
BLOCKING_KINDS = ("secret", "key-file", "conflict-marker", "syntax-error", "large-file")
KINDS = (
    *BLOCKING_KINDS,
    *("dangling-reference", "test-deleted", "test-skipped", "test-weakened", "stale-lock", "debugger"),
    *("destructive-migration", "possible-secret", "lesson", "companion", "untested", "unchecked"),
)


class Finding(NamedTuple):
    kind: str
    severity: Severity
    path: str
    line: int  # in the new version of the file; in the old one if the file is gone; 1 for a whole file
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}"


def unmarked(data: bytes, found: Iterable[Finding]) -> Iterator[Finding]:
    """Without those on a line of `data` that says it is meant to be so."""
    lines: list[bytes] = []
    for finding in found:
        lines = lines or data.split(b"\n")
        own = b"".join(lines[finding.line - 1 : finding.line])[-200:]
        if not re.search(rb"(?:relay|gitleaks): ?allow|pragma: allowlist secret", own):
            yield finding


def unsilenced(found: Iterable[Finding], rules: Sequence[str]) -> list[Finding]:
    """Each rule of `review.ignore` is KIND, KIND:GLOB or GLOB."""
    parsed = [_rule(rule) for rule in rules]
    return [
        finding
        for finding in found
        if not any(kind in ("*", finding.kind) and matches(finding.path, glob) for kind, glob in parsed)
    ]


def _rule(rule: str) -> tuple[str, str]:
    kind, colon, glob = (part.strip() for part in rule.partition(":"))
    if kind.lower() in KINDS or (kind == "*" and colon):
        return kind.lower(), glob or "*"
    if colon or not re.search(r"[/.*]", rule):
        hint = f"The kinds are {', '.join(KINDS)}. For a path, write '*:{glob or kind}'."
        raise RelayError(f"review.ignore names {kind!r}, which is no kind of finding.", hint)
    return "*", kind
