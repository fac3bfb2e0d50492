"""What must never reach a repository: credentials, key files and huge files."""

import re
from collections.abc import Iterator

from relay import leaks
from relay.index import kinds
from relay.review import code
from relay.review.edit import Edit
from relay.review.findings import MAX_PER_FILE, Finding, Severity, unmarked
from relay.review.trees import MAX_READ_BYTES

MAX_BINARY_BYTES = 5_000_000
_ENV_FILE = r"(?i)(?:^|/)(?!.*(?:example|sample|template|tmpl|dist|default|schema)[^/]*$)\.env(?:\.[^/]+)?$"
_KEY_FILE = r"(?i)(?:^|/)(?:id_(?:rsa|dsa|ecdsa|ed25519)|\.git-credentials)$|\.(?:p12|pfx|jks|keystore|ppk)$"
_STAND_IN = rb"(?i)example|sample|dummy|fake|test|change.?(?:me|this)|your|placeholder|xxxx|1234|abcd"
_TEMPLATE = rb"\s|\$[{(]|\{\{|\{[\w.]*\}|<\w+>"
_WORDS = rb"(?:[A-Z]{0,5}+[a-z]{2,}+\d{0,3}+|[_.:/-])+"
_LOCAL_HOST = rb"@(?:localhost|127\.|[\w-]+(?![\w.-])|[\w.-]*\b(?:example|invalid|test|local)\b)"


def find(edit: Edit) -> Iterator[Finding]:
    if edit.size > (MAX_READ_BYTES if edit.is_text else MAX_BINARY_BYTES):
        message = f"{edit.size / 1e6:,.0f} MB would stay in the history for good. Ignore it, or use Git LFS."
        yield Finding("large-file", "block", edit.path, 1, message)
    brings_any = edit.lines_added or edit.status != "modified" or not edit.is_text
    if brings_any and edit.status != "deleted" and _is_key_file(edit.path, edit.after, edit.size):
        message = "A file like this holds credentials. List it in .gitignore."
        yield Finding("key-file", "block", edit.path, 1, message)
    by_line: dict[int, Finding] = {}
    for finding in unmarked(edit.after, _leaks(edit)):
        if finding.line not in by_line or finding.severity == "block":
            by_line[finding.line] = finding
        if finding.severity == "block" and len(by_line) > MAX_PER_FILE:
            break
    yield from sorted(by_line.values(), key=lambda finding: finding.severity != "block")[:MAX_PER_FILE]


def in_message(message: str) -> list[Finding]:
    return list(_leaks(Edit.added_file("(commit message)", message.encode(errors="surrogateescape"))))[:1]


def shows_key_file(edit: Edit) -> bool:
    """A diff shows the old version too, so the removal of a key file gives it away."""
    return (edit.status != "deleted" and _is_key_file(edit.path, edit.after, edit.size)) or (
        edit.status != "added" and _is_key_file(edit.old_path, edit.before, edit.old_size)
    )


def _is_key_file(path: str, data: bytes, size: int) -> bool:
    if kinds.is_code(path):
        return False
    if path.endswith((".pem", ".key")):  # or a certificate, a public key, a Keynote deck
        bare = path.endswith(".key") and size < 10_000 and b"-----BEGIN" not in data
        return bare or b"PRIVATE KEY-----" in data
    return bool(re.search(_ENV_FILE, path) or re.search(_KEY_FILE, path))


def _leaks(edit: Edit) -> Iterator[Finding]:
    """The whole file is scanned, because a new key can sit between old BEGIN and END lines."""
    data, line, counted = edit.after, 1, 0
    for leak in leaks.find(data) if edit.lines_added else ():
        line, counted = line + data.count(b"\n", counted, leak.start), leak.start
        value = data[leak.start : leak.end]
        if not any(map(edit.hunk_at, range(line, line + value.count(b"\n") + 1))):
            continue
        severity = "block" if leak.recognised else _suspicion(edit, leak)
        if severity and value not in edit.before:
            start = value[:4].decode() if leak.recognised and re.match(rb"\w\w[\w-]{2}", value) else ""
            message = f"{start}{leaks.MASK} looks like a credential ({leak.rule})."
            yield Finding(
                "secret" if severity == "block" else "possible-secret", severity, edit.path, line, message
            )


def _suspicion(edit: Edit, leak: leaks.Leak) -> Severity | None:
    """For a value that only sits where a secret would: how much it looks like one."""
    path, value, following = (
        edit.path,
        edit.after[leak.start : leak.end],
        edit.after[leak.end : leak.end + 100],
    )
    if len(value) < 8 or re.search(_STAND_IN + b"|" + _TEMPLATE, value) or re.match(_LOCAL_HOST, following):
        return None
    digits = len(re.findall(rb"[a-zA-Z]\d|\d[a-zA-Z]", value))
    capitals = len(re.findall(rb"[a-z][A-Z]|[A-Z][a-z]", value))
    in_url, is_long = following.startswith(b"@"), len(value) >= 16
    if in_url and is_long and digits + capitals:
        return "block"  # a real host's password, wherever it is written
    looks_random = is_long and (digits >= 3 or (digits + capitals) * 3.5 > len(value))
    looks_random = looks_random and not re.fullmatch(_WORDS, value)
    if not (digits or looks_random):
        return None
    if code.tree(path, edit.after) and code.is_code_at(path, edit.after, leak.start):
        return None  # a variable's name
    if kinds.kind(path) in ("test", "doc") or kinds.is_generated(path) or kinds.is_vendored(path):
        return "note" if looks_random else None
    return "block" if looks_random or in_url else "warn"
