"""Telling which of an index's sources a path is, and whether its files have changed."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from indexer.records import Ledger
from news_corpus.errors import InputError
from news_corpus.reading import Found, ReadOptions
from news_corpus.table_reader import TableFile, read_file, table_files
from plugin_bridge.document import Entry

# Raise it when a reader gives other tables for the same file, so that unchanged files are read again.
READERS_VERSION = 1


class Source(NamedTuple):
    """`name` is what the tables' `source` field holds. `files` maps each file to its digest."""

    name: str
    path: Path
    files: dict[TableFile, str]


def file_digest(path: Path, options: ReadOptions) -> str:
    try:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
    except OSError:
        return ""  # Reading it will report the cause.
    digest.update(f"{READERS_VERSION} {options}".encode())
    return digest.hexdigest()[:20]


def find_sources(
    paths: Iterable[str | Path], ledger: Ledger, entries: Callable[[], Mapping[str, Entry]], options: ReadOptions
) -> tuple[list[Source], list[InputError]]:
    sources: list[Source] = []
    errors: list[InputError] = []
    places = {name: Path(note.path) for name, note in ledger.sources.items()}
    for path in dict.fromkeys(map(Path, paths)):
        try:
            files = table_files(path)
        except InputError as error:
            errors.append(error)
            continue
        # A link such as `latest` keeps its own name, wherever it points today.
        place = path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name
        name = next((name for name, known in places.items() if known == place), None)
        name = name or _moved_source(place, files, places, entries, options) or _unused_name(place, places)
        places[name] = place
        if all(source.name != name for source in sources):
            sources.append(Source(name, place, {file: file_digest(file.path, options) for file in files}))
    return sources, errors


def _moved_source(
    place: Path,
    files: list[TableFile],
    places: Mapping[str, Path],
    entries: Callable[[], Mapping[str, Entry]],
    options: ReadOptions,
) -> str | None:
    """The source that is gone from where it was, and whose tables are here."""
    gone = {name for name, known in places.items() if known.name == place.name and not known.exists()}
    if not gone:
        return None
    indexed = entries()
    ids = (item.table.id for file in files for item in read_file(file, options) if isinstance(item, Found))
    return next((indexed[id_].source for id_ in ids if id_ in indexed and indexed[id_].source in gone), None)


def _unused_name(place: Path, taken: Mapping[str, Path]) -> str:
    """The file's or folder's own name, with as many parents as tell it from the other sources."""
    for depth in range(1, len(place.parts)):
        if (name := "/".join(place.parts[-depth:])) not in taken:
            return name
    return place.as_posix()
