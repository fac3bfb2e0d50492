"""Path patterns, as the settings take them."""

import fnmatch
import functools
import re
from collections.abc import Iterator


def matches(path: str, *globs: str) -> bool:
    """A folder covers what is in it, a name with no slash matches at any depth, and `*` crosses folders.

    The last pattern that matches decides, and one that starts with `!` says no.
    """
    for is_wanted, pattern in _compiled(globs):
        if pattern.match(f"/{path}/"):
            return is_wanted
    return False


@functools.cache
def _compiled(globs: tuple[str, ...]) -> list[tuple[bool, re.Pattern[str]]]:
    """The last first."""
    return [
        (
            not glob.startswith("!"),
            re.compile("|".join(map(fnmatch.translate, _spellings(glob.removeprefix("!"))))),
        )
        for glob in reversed(globs)
    ]


def _spellings(glob: str) -> Iterator[str]:
    glob = glob.removeprefix("./").rstrip("/")
    anchored = f"/{glob.lstrip('/')}" if "/" in glob else f"*/{glob}"
    for each in dict.fromkeys((anchored, anchored.replace("/**/", "/"))):
        yield f"{each}/*"
