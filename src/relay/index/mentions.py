"""Find the files that a task names: by path, in a traceback, or as a module."""

import re
from collections import defaultdict
from typing import NamedTuple

from relay.index.task import Mention

_IN_PASSING = 0.15  # a bare name in the body is often a file of the reporter's own, like conf.py
_OUTER_FRAME = 0.45
_MODULE_IN_BODY = 0.33  # reports import and list many modules that are not at fault


class Named(NamedTuple):
    """By file id: how surely it is meant, from 0 to 1, and the lines given for it."""

    files: dict[int, float]
    modules: dict[int, float]
    lines: dict[int, list[int]]


def resolve(mentions: list[Mention], paths: dict[int, str]) -> Named:
    named = Named({}, {}, defaultdict(list))
    wanted = {part for mention in mentions for part in re.split("[./]", mention.text)}
    likely: dict[str, dict[int, str]] = defaultdict(dict)
    for doc, path in paths.items() if mentions else ():
        name = path.removesuffix("/__init__.py").rpartition("/")[2].lstrip(".").partition(".")[0]
        if name in wanted:
            likely[name][doc] = f"/{path}"
    for text, line, in_title in mentions:
        near = {doc: path for part in re.split("[./]", text) for doc, path in likely[part].items()}
        if found := _by_path(text, near):
            strength = 1 if in_title or line or "/" in text else _IN_PASSING
            strength *= _OUTER_FRAME if line and named.lines else 1
            for doc in found:
                named.files[doc] = max(named.files.get(doc, 0), strength / len(found))
                if line:
                    named.lines[doc].append(line)
        else:
            strength = 1 if in_title else _MODULE_IN_BODY
            for doc in (found := _by_module(text, near)):
                named.modules[doc] = max(named.modules.get(doc, 0), strength / len(found))
    return named


def _by_path(text: str, paths: dict[int, str]) -> list[int]:
    """Match the longest tail, since a traceback's paths start wherever the code was installed."""
    parts = [part for part in text.lstrip("@").split("/") if part.strip(".")]
    for start in range(len(parts)):
        tail = "/" + "/".join(parts[start:])
        just_a_name = 0 < start == len(parts) - 1
        found = [
            doc for doc, path in paths.items() if path == tail or (path.endswith(tail) and not just_a_name)
        ]
        if found:
            return [doc for doc in found if paths[doc] == tail and "/" in text] or found
    return []


def _by_module(text: str, paths: dict[int, str]) -> list[int]:
    parts = re.split("[./]", text)
    modules = {doc: path.rpartition(".")[0].removesuffix("/__init__") for doc, path in paths.items()}
    for end in range(len(parts), 1, -1):
        tail = "/" + "/".join(parts[:end])
        if found := [doc for doc, module in modules.items() if module.endswith(tail)]:
            return found
    return []
