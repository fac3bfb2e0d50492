"""Read files into what the index stores. This is the work that is spread over all cores."""

import hashlib
import os
import time
from collections import defaultdict
from typing import NamedTuple

from relay import leaks
from relay.index import imports, kinds, postings, routes, store, syntax, terms
from relay.index.symbol import Symbol

# A second write within the file system's clock tick leaves the stamp as it was.
_SETTLING_SECONDS = 2

_Definitions = tuple[list[Symbol], list[str]]  # symbols and imports


class Job(NamedTuple):
    doc: int  # the id that the file gets, if this version is new
    path: str
    known: frozenset[bytes]  # the versions of this path that the index holds
    next_app: str | None  # the folder of the Next.js application around it
    parsed: tuple[bytes, _Definitions] | None = None  # from `head_start`: a blob's id, and what is in it


class Version(NamedTuple):
    blob: bytes  # empty if the file is skipped
    settled: bool
    row: tuple[str, int, bytes] | None = None  # kind, length and symbols, if the version is new


def head_start(root: str, job: Job) -> Job:
    """Do the part of a job that needs no secret rules."""
    data, _ = _read(root, job.path)
    return job if data is None else job._replace(parsed=(_blob_id(data), _definitions(job, data)))


def run(root: str, jobs: list[Job]) -> tuple[list[Version], postings.Packed]:
    versions, documents = [], []
    for job in jobs:
        data, settled = _read(root, job.path)
        blob = b"" if data is None else _blob_id(data) + bytes([job.next_app is not None])
        if data is None or blob in job.known:
            versions.append(Version(blob, settled))
            continue
        symbols, length, lines_by_term = _analyse(job, data)
        row = kinds.kind(job.path), length, store.pack([tuple(symbol) for symbol in symbols])
        versions.append(Version(blob, settled, row))
        documents.append((job.doc, lines_by_term))
    return versions, postings.pack(documents)


def _read(root: str, path: str) -> tuple[bytes | None, bool]:
    try:
        with open(os.path.join(root, path), "rb") as file:
            status = os.fstat(file.fileno())
            data = file.read(kinds.MAX_FILE_BYTES + 1) if status.st_size <= kinds.MAX_FILE_BYTES else None
    except OSError:
        return None, True  # gone since the listing, or not ours to read; either changes its stamp
    settled = abs(time.time() - status.st_mtime) > _SETTLING_SECONDS
    return data if data is not None and kinds.is_readable(path, data) else None, settled


def _blob_id(data: bytes) -> bytes:
    return hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).digest()


def _analyse(job: Job, data: bytes) -> tuple[list[Symbol], int, dict[str, list[int]]]:
    original = data.decode(errors="replace")
    text = leaks.mask(original)
    symbols, imported = _definitions(job, data)
    if text != original:
        symbols = [s._replace(name=_safe(s.name, text), parent=_safe(s.parent, text)) for s in symbols]
        imported = [module for module in imported if _safe(module, text) == module]
    found = terms.lines_by_term(text)
    length = sum(map(len, found.values()))
    marked: dict[str, list[int]] = defaultdict(list)
    for symbol in symbols:
        line = min(symbol.line, terms.MAX_LINE)
        marked[postings.NAMED + symbol.name.lower()].append(line)
        for term in terms.of_text(symbol.name):
            marked[postings.DEFINES + term].append(line)
    for term in terms.of_text(os.path.splitext(job.path)[0]):
        marked[postings.PATH + term].append(0)
    if len(letter := kinds.stem(job.path)) == 1:
        marked[postings.PATH + letter].append(0)
    for key in imports.keys_imported(job.path, imported):
        marked[postings.IMPORTS + key] = [0]
    return symbols, length, found | marked


def _definitions(job: Job, data: bytes) -> _Definitions:
    if job.parsed and job.parsed[0] == _blob_id(data):
        return job.parsed[1]
    parsed = syntax.parse(job.path, data)
    if parsed is None:
        return [], []
    symbols = parsed.symbols + routes.find(parsed, data)
    if job.next_app is not None:
        symbols += routes.of_next_file(job.path.removeprefix(job.next_app), parsed.symbols)
    return sorted(symbols, key=lambda symbol: symbol.line), parsed.imports


def _safe(name: str, masked_text: str) -> str:
    """A name, less any word that masking took out of its file. Routes can hold tokens."""
    if name in masked_text:
        return name
    method, space, path = name.rpartition(" ")
    return method + space + "/".join(part if part in masked_text else leaks.MASK for part in path.split("/"))
