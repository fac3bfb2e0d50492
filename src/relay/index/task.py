"""What a task's text offers to search by: weighted terms, phrases, identifiers and paths."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from relay.index import filler, passages, terms
from relay.text import encodable

MAX_CHARACTERS = 20_000
_MAX_TERMS = 200
_MAX_NAMES = 100
_BODY_WEIGHT = 0.4
_FILLER_WEIGHT = 0.4
_JOINED_WEIGHT = 0.7
_PART_WEIGHT = 0.7  # of `user` in `getUserName`: the whole name says more
_REPEAT_BONUS = 0.3


class Mention(NamedTuple):
    """Something that may name a file, such as `src/a.py` or `pkg.module.Class`."""

    text: str
    line: int  # as in a traceback; 0 if none is given
    in_title: bool


class Task(NamedTuple):
    weights: dict[str, float]
    scope: str  # "parser" in "parser: allow tabs"
    pairs: list[tuple[str, str]]  # terms that stand side by side
    identifiers: list[str]
    code: set[str]  # the terms of the identifiers
    mentions: list[Mention]  # innermost frame first
    spellings: dict[str, str]  # for each term, the word that it came from


def parse(text: str) -> Task:
    if len(text) > MAX_CHARACTERS:  # a pasted log: the request is at one end, the error at the other
        text = text[: MAX_CHARACTERS // 2] + "\n" + text[-MAX_CHARACTERS // 2 :]
    # Pasted output brings colour codes, carriage returns and no-break spaces.
    text = re.sub(r"\x1b\[[\d;]*m|\ufeff", "", encodable(text))
    text = re.sub(r"[^\S\n\t]", " ", "\n".join(text.splitlines())).strip()
    prose = re.sub(r"https?://\S+", " ", text)
    title, _, body = prose.partition("\n")
    title_terms, body_terms = terms.of_text(title), terms.of_text(body)
    weights = {term: min(1, _BODY_WEIGHT * count**0.5) for term, count in passages.stress(body).items()}
    weights |= {term: 1 + _REPEAT_BONUS * (term in weights) for term in title_terms}
    # People write "reverse proxy" where the code says `reverseProxy`.
    for first, second in pairwise(terms.words(title)):
        if first.isalpha() and second.isalpha() and terms.of_word(first):
            weights.setdefault(terms.stem((first + second).decode().lower()), _JOINED_WEIGHT)
    # One letter is no term of a file's text, but "the R installer" may well be in r.py.
    letters = {each.lower(): each for each in re.findall(r"(?<!\S)[b-hj-zB-HJ-Z](?![^\s:,])", title)}
    weights |= dict.fromkeys(letters, 1)
    words = [word.decode() for word in terms.words(prose)]
    identifiers = _identifiers(prose, words)
    code = set(terms.of_text(" ".join(identifiers)))
    for term in (weights.keys() - code) & {terms.stem(word) for word in filler.WORDS.split()}:
        weights[term] *= _FILLER_WEIGHT
    whole_names = {term for name in identifiers for term in terms.of_text(name)[-1:]}
    for term in (weights.keys() & code) - whole_names:
        weights[term] *= _PART_WEIGHT
    scope = re.match(r"\W{0,3}([\w/-]{1,60})\W?:", title)
    return Task(
        weights=dict(Counter(weights).most_common(_MAX_TERMS)),
        scope=scope[1].lower() if scope else "",
        pairs=list(dict.fromkeys(pair for pair in pairwise(title_terms + body_terms) if pair[0] != pair[1])),
        identifiers=identifiers,
        code=code,
        mentions=_mentions(text),
        spellings=_spellings(words) | letters,
    )


def _spellings(words: list[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for word in dict.fromkeys(words):
        for piece in [word, *terms.parts(word)]:
            for term in terms.of_word(piece.encode())[-1:] if piece.isascii() else ():
                found.setdefault(term, piece)
    return {term: term for word in words for term in terms.of_word(word.encode())} | found


def _identifiers(prose: str, words: list[str]) -> list[str]:
    """Words that are written as code: by their shape, or by the marks around them."""
    marked = {before or after for before, after in re.findall(r"[`.](\w+)|\b(\w+)[(`]", prose)}
    found = (word for word in words if word in marked or "_" in word or word[1:] != word[1:].lower())
    return [word for word in dict.fromkeys(found) if len(word) > 2][:_MAX_NAMES]


def _mentions(text: str) -> list[Mention]:
    title_end = len(text.partition("\n")[0])
    found = [
        Mention(match[1].replace("\\", "/").rstrip("."), int(match[2] or 0), match.start() < title_end)
        for match in re.finditer(
            r'([\w@$.\[\]/\\-]{3,300})(?:(?::|#L|", line |:line | on line )(\d{1,7}))?', text
        )
        if "." in match[1].rstrip(".") or "/" in match[1] or "\\" in match[1]
    ]
    # Python prints the innermost frame last; the other languages print it first.
    return list(dict.fromkeys(reversed(found) if '", line ' in text else found))[:_MAX_NAMES]
