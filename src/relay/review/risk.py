"""How much care a changed file deserves: what it is, how much depends on it, and how much changed."""

import posixpath
import re
from collections.abc import Sequence
from typing import Literal

from relay.config import Settings
from relay.globs import matches
from relay.index import kinds
from relay.review.edit import Edit
from relay.review.findings import Finding
from relay.review.locks import LOCKS
from relay.text import count

Level = Literal["low", "medium", "high"]
LEVELS: tuple[Level, ...] = ("low", "medium", "high")

BY_PACKAGE = ("go", "c_sharp")  # these import a whole package, never one file
_MANY_DEPENDENTS = 10
_MANY_LINES = 300
_TOPICS = {
    "authentication": "auth authn authz oauth authentication authenticate authorization authorisation"
    " login sso saml jwt password passwords credential credentials permission permissions acl rbac",
    "security": "security crypto cryptography encryption secret secrets csrf",
    "payments": "payment payments billing invoice invoices stripe paypal refund refunds payout payouts",
    "migration": "migration migrations migrate alembic",
}
_TOPIC_OF = {word: topic for topic, words in _TOPICS.items() for word in words.split()}
_CI = r"^\.(?:github/(?:workflows|actions)|circleci|buildkite|ci)/"
_CI += r"|(?:^|/)(?:\.gitlab-ci\.yml|Jenkinsfile|azure-pipelines\.yml)$"
_DEPLOYMENT = (
    r"(?:^|/)(?:Dockerfile[^/]*|(?:docker-)?compose[^/]*\.ya?ml|[^/]+\.tf)$|(?:^|/)(?:k8s|helm|deploy)/"
)
_DEPENDENCIES = (
    r"requirements.*\.(?:txt|in)|setup\.(?:py|cfg)|pom\.xml|build\.gradle(?:\.kts)?|.+\.(?:gemspec|csproj)"
)
_MANIFESTS = {name for manifest, locks in LOCKS.items() for name in (manifest, *locks)}


def assess(edit: Edit, dependents: int, findings: Sequence[Finding], settings: Settings) -> tuple[Level, str]:
    """Two points make a file high risk, and one medium."""
    reasons = [nature(edit.path, settings)]
    if kinds.kind(edit.path) == "source" and not kinds.is_skipped(edit.path):
        if dependents >= _MANY_DEPENDENTS:
            subject = "its package is " if kinds.language(edit.path) in BY_PACKAGE else ""
            reasons.append((1, f"{subject}imported by {count(dependents, 'file')}"))
        if (lines := edit.lines_added + edit.lines_removed) >= _MANY_LINES:
            reasons.append((1, f"{count(lines, 'line')} changed"))
    for severity, points in (("block", 2), ("warn", 1)):
        if found := sorted({finding.kind for finding in findings if finding.severity == severity}):
            reasons.append((points, ", ".join(found)))
    weighty = [reason for points, reason in reasons if points]
    return LEVELS[min(2, sum(points for points, _ in reasons))], "; ".join(weighty) or reasons[0][1]


def nature(path: str, settings: Settings) -> tuple[int, str]:
    """The settings raise a file's risk, and never lower it."""
    words = _words(path)
    usual = _usual_nature(path, words)
    for points, patterns in ((2, settings.review_high_risk), (1, settings.review_medium_risk)):
        for pattern in patterns if points >= usual[0] else ():
            if _spells(words, pattern) or matches(path, pattern):
                return points, f"matches {pattern}"
    return usual


def _words(text: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z])", " ", text)
    return re.findall(r"[^\W\d_]+|\d+", spaced.lower())


def _spells(words: list[str], pattern: str) -> bool:
    """`rate_limit` is also in RateLimit.java, and `s3` in s3_client.py."""
    is_words = re.fullmatch(r"[^\W_][\w -]*", pattern)
    return pattern.lower() in words or bool(
        is_words and f" {' '.join(_words(pattern))} " in f" {' '.join(words)} "
    )


def _usual_nature(path: str, words: list[str]) -> tuple[int, str]:
    name, kind = posixpath.basename(path), kinds.kind(path)
    if kind in ("test", "doc"):
        return 0, "test" if kind == "test" else "documentation"
    if re.search(_CI, path):
        return 2, "CI"
    if name in _MANIFESTS or re.fullmatch(_DEPENDENCIES, name):
        return 1, "dependencies"
    if kinds.is_generated(path) or kinds.is_vendored(path):
        return 0, "generated or vendored"
    if topic := next((_TOPIC_OF[word] for word in words if word in _TOPIC_OF), None):
        return 2 if kind == "source" else 1, topic
    if path == "relay.toml":
        return 1, "relay's settings, which can silence findings"
    return (
        (1, "deployment")
        if re.search(_DEPLOYMENT, path)
        else (0, "source" if kind == "source" else "not code")
    )


def area(path: str) -> str:
    """The folder that a person would name: `src/billing` for src/billing/api/invoice.py."""
    folders = path.split("/")[:-1]
    depth = (
        2
        if folders[:1] in (["src"], ["lib"], ["app"], ["apps"], ["packages"], ["crates"], ["internal"])
        else 1
    )
    return "/".join(folders[:depth]) or "."
