"""Path patterns, as the settings take them."""

import fnmatch
import functools
import re
from collections.abc import Iterator


def matches(path: str, *globs: str) -> bool:
    """As in .gitignore, a folder covers what is in it, and a name with no slash matches at any depth."""
    return bool(globs and _compiled(globs).match(f"/{path}/"))


@functools.cache
def _compiled(globs: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(fnmatch.translate(each) for glob in globs for each in _spellings(glob)))


def _spellings(glob: str) -> Iterator[str]:
    glob = glob.removeprefix("./").rstrip("/")
    anchored = f"/{glob.lstrip('/')}" if "/" in glob else f"*/{glob}"
    for each in dict.fromkeys((anchored, anchored.replace("/**/", "/"))):
        yield f"{each}/*"
