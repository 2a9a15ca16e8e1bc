"""Finds the files that hold FHIR resources, and gives the resources as JSON text. No link is ever followed."""

import gzip
import io
import json
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, cast

from drift.errors import InputError
from drift.tables.limits import Metered, check
from tee4ehr.readers.folder import files_in

JSON = re.compile(r"(?i)[^.].*\.(nd)?jsonl?(\.gz)?")
LINES = re.compile(r"(?i).*\.(ndjson|jsonl)(\.gz)?")
TABLE = re.compile(r"(?i)[^.].*\.(csv|tsv|parquet|xlsx?)(\.gz)?")
A_RESOURCE = re.compile(r'"resourceType"\s*:\s*"[A-Z][A-Za-z]+"')
CLINICAL = re.compile(r'"resourceType"\s*:\s*"(Bundle|Patient|Encounter|Observation|Condition|Procedure)"')
MANIFEST = re.compile(r'(?s)(?=.*"transactionTime"\s*:).*"output"\s*:\s*\[')
MOST_SNIFFED = 200
HEAD, BLOCK, LARGEST_TEXT = 2**18, 2**23, 2**27


Resource = tuple[str, int, str | None]
"""Its JSON, its line in an NDJSON file or its place in a Bundle, and its address there."""


@dataclass
class Unread:
    """What the files held besides resources."""

    files: list[str] = field(default_factory=list)
    broken_files: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)


def json_files(path: Path) -> list[Path]:
    """The file itself, or those of a folder."""
    return [file for file in (files_in(path) if path.is_dir() else [path]) if JSON.fullmatch(file.name)]


def recognises(path: Path) -> bool:
    """By what the files say. A Bundle that has strayed among tables doesn't make their folder FHIR."""
    tables = sum(bool(TABLE.fullmatch(each.name)) for each in path.iterdir()) if path.is_dir() else 0
    files = json_files(path)
    clinical = filter(_is_clinical, files[:: 1 + len(files) // (MOST_SNIFFED + 2 * tables)])
    return next(islice(clinical, tables, None), None) is not None


def resources_of(file: Path, unread: Unread) -> Iterator[tuple[list[Resource], int]]:
    """In batches, each with the bytes of the file that are done."""
    with _opened(file) as (text, raw):
        block = text.read(HEAD)
        if not A_RESOURCE.search(block):
            unread.files += [file.name] * bool(block.strip())
            return
        first = block.lstrip().partition("\n")[0].strip()
        if first[0] == "[" or first == "{" or not (LINES.fullmatch(file.name) or first.endswith("}")):
            block += text.read(LARGEST_TEXT + 1 - len(block))
            if not re.match(r"\s*\{[^\n]*\}\s*\n\{", block):
                _check_size(file, block)
                try:
                    yield unbundled(block, unread), file.stat().st_size
                except ValueError:
                    unread.broken_files.append(file.name)
                return
        done = 0
        while block:
            more = text.read(BLOCK)
            lines = block.split("\n")
            block = lines.pop() + more if more else ""
            _check_size(file, block)
            numbered = enumerate(lines, done + 1)
            yield [(line, n, None) for n, line in numbered if line and not line.isspace()], raw.tell()
            done += len(lines)


def unbundled(text: str, unread: Unread) -> list[Resource]:
    """The resources of a Bundle or an array, at any depth. Raises ValueError for text that is no JSON."""
    try:
        found = list(_entries(json.loads(text), None, unread))
        return [(json.dumps(each), n, url) for n, (each, url) in enumerate(found, 1)]
    except RecursionError as error:
        raise ValueError("The JSON is nested too deeply") from error


def _entries(value: Any, url: str | None, unread: Unread) -> Iterator[tuple[Any, str | None]]:
    if isinstance(value, list):
        for each in value:
            yield from _entries(each, None, unread)
    elif isinstance(value, dict) and value.get("resourceType") == "Bundle":
        if any(link.get("relation") == "next" for link in objects(value.get("link"))):
            unread.counts["Bundles that link to a next page, which is not fetched"] += 1
        for entry in objects(value.get("entry")):
            if "resource" in entry:
                full = entry.get("fullUrl")
                full = full if isinstance(full, str) and full.isascii() else None
                yield from _entries(entry["resource"], full, unread)
            else:
                unread.counts["Entries without a resource, such as deletions, which are not applied"] += 1
    else:
        yield value, url


def objects(value: Any) -> list[dict]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]


@contextmanager
def _opened(file: Path) -> Iterator[tuple[io.TextIOWrapper, BinaryIO]]:
    """The text, and the file under it."""
    try:
        with file.open("rb") as raw:
            unpacked = cast(BinaryIO, gzip.GzipFile(fileobj=raw)) if file.suffix.lower() == ".gz" else raw
            buffer = io.BufferedReader(Metered(unpacked, raw, file.name), 2**16)
            yield io.TextIOWrapper(buffer, json.detect_encoding(buffer.peek(4)), "replace"), raw
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{file.name} is damaged or incomplete. Export it again.") from error
    except OSError as error:
        raise InputError(f"{file.name} can't be read: {error.strerror}.") from error


def _is_clinical(file: Path) -> bool:
    with suppress(InputError), _opened(file) as (text, _):
        head = text.read(HEAD)
        return bool(CLINICAL.search(head) or MANIFEST.match(head))
    return False


def _check_size(file: Path, text: str) -> None:
    check(file.name, len(text), LARGEST_TEXT, "{size} for one Bundle or line", "Export it as NDJSON")
