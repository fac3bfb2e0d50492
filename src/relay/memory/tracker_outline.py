"""Where a Markdown file's headings and list items are, by line, so that edits can be spliced in."""

import re
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from relay.errors import RelayError
from relay.memory.tracker_text import without_comments

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_MAX_LIST_DEPTH = 40
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")  # the line breaks that markdown-it counts
_BOLD_PHASE = re.compile(r"(?i)\*\*phase\s[^\n]*")
_BOLD_LEVEL = 7
_YAML_KEY = re.compile(r"[\w-]+:(?:\s|$)")


class Heading(NamedTuple):
    level: int
    text: str  # as written, escapes and all
    line: int


class ListItem(NamedTuple):
    text: str  # its first paragraph, as written
    line: int  # of that paragraph
    end: int
    nested: bool
    number: str  # empty for a bullet
    mark: str  # the bullet, or what follows the number


class Outline(NamedTuple):
    lines: list[str]  # joined, they are the file
    headings: list[Heading]
    items: list[ListItem]
    end: int  # the end of the file, or the start of a code fence or comment that is never closed

    def span(self, heading: Heading) -> range:
        """The lines under a heading, its subsections included."""
        after = (h.line for h in self.headings if h.line > heading.line and h.level <= heading.level)
        return range(heading.line + 1, next(after, self.end))


def read(text: str) -> Outline:
    lines = _LINE.findall(text)
    # A heading after the last line shows whether text added there would be swallowed.
    tokens = _parser().parse(_without_front_matter(lines).replace("\xa0", " ") + "\n\n#\n")
    if any(token.level > 2 * _MAX_LIST_DEPTH for token in tokens):
        raise RelayError(f"its lists or quotes nest more than {_MAX_LIST_DEPTH} deep")
    last_block = next(token.map for token in reversed(tokens) if token.level == 0 and token.map)
    end = min(last_block[0], len(lines))
    headings, items = [], []
    for position, token in enumerate(tokens):
        if not token.map or token.map[0] >= end:
            continue
        if token.level == 0 and (level := _heading_level(token, tokens[position + 1 : position + 2])):
            headings.append(Heading(level, without_comments(tokens[position + 1].content), token.map[0]))
        elif token.type == "list_item_open":
            first = tokens[position + 2] if tokens[position + 1].type == "paragraph_open" else token
            line = (first.map or token.map)[0]
            stop = min(token.map[1], end)
            items.append(
                ListItem(
                    without_comments(first.content), line, stop, token.level > 1, token.info, token.markup
                )
            )
    return Outline(lines, headings, items, end)


def _without_front_matter(lines: list[str]) -> str:
    """Read as Markdown, its comments and its last key would be headings. Its lines stay, as blank ones."""
    if len(lines) > 1 and lines[0].removeprefix("\ufeff").rstrip() == "---" and _YAML_KEY.match(lines[1]):
        for end, line in enumerate(lines[1:], 2):
            if line.rstrip() == "---":
                return "\n" * end + "".join(lines[end:])
    return "".join(lines).removeprefix("\ufeff")


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # late: most workstreams have no tracker

    return MarkdownIt("commonmark", {"maxNesting": 2 * _MAX_LIST_DEPTH + 2}).disable("inline")


def _heading_level(token: "Token", inner: list["Token"]) -> int:
    if token.type == "heading_open":
        return int(token.tag[1])
    is_bold_phase = token.type == "paragraph_open" and _BOLD_PHASE.fullmatch(inner[0].content)
    return _BOLD_LEVEL if is_bold_phase else 0
