"""Other people's text inside a tracker: it can open no heading, list, fence, tag or image."""

import re

from relay.text import one_line, printable

_CODE = r"(?P<code>(?<!`)(?P<ticks>`+)(?!`).{1,1000}?(?<!`)(?P=ticks)(?!`))"
_PUNCTUATION = r"[!-/:-@\[-`{-~]"
_INLINE = re.compile(rf"{_CODE}|\\(?={_PUNCTUATION})|<(?=[A-Za-z/!?])|(?<=!)\[|(?<= )#(?=#*$)")
_BLOCK = re.compile(
    r"\d+(?=[.)](?: |$))|(?=#+(?: |$)|>|[-+*](?: |$)|[-*_ ]+$|~~~|```+[^`]*$|\[[ xX]?\]|\[.*\]:)"
)
_ESCAPED = re.compile(rf"{_CODE}|\\(?P<character>{_PUNCTUATION})")
_COMMENT = re.compile(rf"{_CODE}|(?<!\\)<!--(?s:.{{0,1000}}?)-->")


def escape(text: str) -> str:
    """One line of Markdown. Code spans and emphasis stay, since people write them on purpose."""
    line = _INLINE.sub(lambda found: found["code"] or f"\\{found[0]}", printable(one_line(text)))
    opener = _BLOCK.match(line)
    return f"{opener[0]}\\{line[opener.end() :]}" if opener else line


def unescape(markdown: str) -> str:
    return _ESCAPED.sub(lambda found: found["code"] or found["character"], one_line(markdown))


def without_comments(markdown: str) -> str:
    return (
        _COMMENT.sub(lambda found: found["code"] or "", markdown).strip() if "<!--" in markdown else markdown
    )
