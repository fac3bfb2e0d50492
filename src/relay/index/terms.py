"""Turn text into search terms, the same way for files, commits and tasks."""

import functools
import re
import unicodedata
from collections import defaultdict

MAX_LINE = 65_535
_MAX_TERM = 48

# Hyphens stay inside a word, so that `no-unused-vars` and `noUnusedVars` give the same terms.
_SEPARATORS = bytes(
    byte if byte > 127 or chr(byte).isalnum() or chr(byte) in "_-\n" else 32 for byte in range(256)
)
_ASCII_PARTS = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_STOP_WORDS = frozenset(
    """a about after also am an and any are as at be because been before being but by can could did do
    does doing for from had has have here how i if in into is it its just may me might more my no not of
    on one only or other our out over please self should so some such than that the their them then there
    these they this those to too us very was we were what when where which while who why will with would
    you your""".split()  # noqa: SIM905
)
_PLURALS = (("ies", "y"), ("sses", "ss"), ("ss", "ss"), ("us", "us"), ("s", ""))
_ENDINGS = (
    *(("ification", "ify"), ("ization", "iz"), ("uration", "ur"), ("ation", "at"), ("ator", "at")),
    *(("tion", "t"), ("ied", "y"), ("ier", "y"), ("ing", ""), ("ed", ""), ("er", ""), ("ly", "")),
    ("e", ""),
)
_STEPS = [(endings, tuple(dict(endings))) for endings in (_PLURALS, _ENDINGS)]


def words(text: str) -> list[bytes]:
    return _encode(text).split()


def of_text(text: str) -> list[str]:
    return [term for word in words(text) for term in of_word(word)]


def lines_by_term(text: str) -> dict[str, list[int]]:
    """The lines on which each term occurs, once per occurrence."""
    by_word: dict[bytes, list[int]] = defaultdict(list)
    for number, line in enumerate(_encode(text).split(b"\n", MAX_LINE - 1), 1):
        for word in line.split():
            by_word[word].append(number)
    by_term: dict[str, list[int]] = defaultdict(list)
    for word, lines in by_word.items():
        for term in of_word(word):
            by_term[term] += lines
    return by_term


@functools.lru_cache(maxsize=50_000)
def of_word(word: bytes) -> tuple[str, ...]:
    """The stemmed parts of an identifier, then the whole of it."""
    if not word.isascii():
        return _of_any_script(word.decode(errors="replace"))
    if len(word) > 2 * _MAX_TERM:
        return ()
    kept = [part.lower() for part in parts(word.decode())]
    if len(kept) > 1:
        kept.append("".join(kept))
    return tuple(stem(p) for p in kept if 1 < len(p) <= _MAX_TERM and p not in _STOP_WORDS)


@functools.lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """Strip English endings, so that `parses`, `parser` and `parsing` meet."""
    for endings, any_of_them in _STEPS:
        for ending, replacement in endings if word.endswith(any_of_them) else ():
            if word.endswith(ending) and len(word) - len(ending) + len(replacement) >= 3:
                word = word[: -len(ending)] + replacement
                break
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] else word


def parts(identifier: str) -> list[str]:
    return _ASCII_PARTS.findall(identifier)


def fold(text: str) -> str:
    """Text as it is compared: no letter case, and one spelling for each character."""
    return unicodedata.normalize("NFKC", text).casefold()


def _encode(text: str) -> bytes:
    return text.encode(errors="replace").translate(_SEPARATORS)


def _of_any_script(word: str) -> tuple[str, ...]:
    found: list[str] = []
    spaced = "".join(_spaced(c) for c in unicodedata.normalize("NFKC", word))
    for run in re.findall(r"\0[^ ](?:\0[^ ])*|[^\0 ]+", spaced):
        if run.isascii() and run[0] != "\0":
            found += of_word(run.encode())
        elif run[0] == "\0":
            # These scripts put no spaces between words, so pairs of characters stand in for them.
            found += [run[i : i + 4 : 2] for i in range(1, max(2, len(run) - 2), 2)]
        elif 1 < len(run) <= _MAX_TERM:
            found.append(run.casefold())
    return tuple(found)


@functools.lru_cache(maxsize=10_000)
def _spaced(character: str) -> str:
    """A space for punctuation, and a NUL before each letter of a script that has no spaces."""
    if unicodedata.category(character)[0] not in "LMN" and character not in "_-":
        return " "
    unspaced = unicodedata.east_asian_width(character) == "W" or "\u0e00" <= character <= "\u0eff"
    return "\0" + character if unspaced else character
