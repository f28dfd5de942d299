"""Reading the tables of one file, whatever its format."""

from collections import Counter
from collections.abc import Callable, Iterator
from io import BufferedReader
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from news_corpus.errors import InputError
from news_corpus.files import (
    READ_ERRORS,
    describe,
    files_under,
    format_suffix,
    open_file,
    read_whole,
    uncompressed_name,
)
from news_corpus.json_records import json_texts
from news_corpus.page_rules import choose_tables
from news_corpus.reading import Found, Item, Known, ReadOptions, Skipped, digest_of
from news_corpus.table import Table, check_size, parse_table


class TableFile(NamedTuple):
    """A file of a source. `name` is its path within the source, which stays when the source moves."""

    path: Path
    name: str


def _read_json(stream: BufferedReader, name: str, options: ReadOptions) -> Iterator[Item]:
    for record in json_texts(stream, name):
        text_digest = digest_of(record.text.encode(errors="surrogateescape"))
        if known_id := options.known.get(text_digest):
            yield Known(record.where, known_id)
        elif isinstance(table := record.parse(parse_table), InputError):
            yield table
        else:
            # A derived id depends on the tables before it, so such a record is always parsed.
            yield Found(record.where, table, text_digest if table.id else "")


def _read_html(stream: BufferedReader, name: str, options: ReadOptions) -> Iterator[Item]:
    from news_corpus.html_page import describe_page, page_tables, parse_page

    root = parse_page(read_whole(stream))
    yield from choose_tables(page_tables(root, describe_page(root, uncompressed_name(name).stem), name), name, options)


READERS: dict[str, Callable[[BufferedReader, str, ReadOptions], Iterator[Item]]] = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), _read_json),
    **dict.fromkeys((".html", ".htm"), _read_html),
}


def is_table_file(name: str) -> bool:
    return format_suffix(name) in READERS


def table_files(source: Path) -> list[TableFile]:
    """The source itself, or the files of known formats under it. Raises InputError if there are none."""
    try:
        source.stat()
        if not source.is_dir():
            return [TableFile(source, source.name)]
        paths = [path for path in files_under(source) if is_table_file(path.name)]
    except OSError as error:
        raise InputError(str(error.filename or source), describe(error)) from None
    if not paths:
        raise InputError(str(source), f"no file in it is of a known format ({', '.join(READERS)})")
    return [TableFile(path, path.relative_to(source).as_posix()) for path in paths]


def read_file(file: TableFile, options: ReadOptions) -> Iterator[Item]:
    """The file's tables, each with an id. What cannot be read comes as an error, in its place."""
    name = str(file.path)
    repeats: Counter[str] = Counter()
    try:
        if format_suffix(name) not in READERS:
            raise ValueError(f"not of a known format ({', '.join(READERS)})")
        with open_file(file.path) as stream:
            for item in READERS[format_suffix(name)](stream, name, options):
                yield _admit(item, file.name, repeats) if isinstance(item, Found) else item
    except READ_ERRORS as error:
        yield InputError(name, describe(error))


def _admit(found: Found, file_name: str, repeats: Counter[str]) -> Found | InputError:
    table = found.table
    if not table.id:
        # Where a table stands identifies it, not its rows, so an edit keeps the id.
        place = (
            table.url or str(uncompressed_name(file_name)),
            table.title,
            table.section,
            table.caption,
            table.header,
        )
        digest = digest_of(msgspec.json.encode(place))
        repeats[digest] += 1
        table = replace(table, id=digest if repeats[digest] == 1 else f"{digest}-{repeats[digest]}")
    try:
        check_size(table)
    except ValueError as error:
        return InputError(found.where, str(error))
    return found._replace(table=table)


def read_tables(
    source: str | Path, options: ReadOptions | None = None, skipped: Counter[str] | None = None
) -> Iterator[Table | InputError]:
    """The tables of a file or a folder. `skipped`, if given, counts the reasons for those left out."""
    try:
        files = table_files(Path(source))
    except InputError as error:
        yield error
        return
    for item in chain.from_iterable(read_file(file, options or ReadOptions()) for file in files):
        if isinstance(item, Found):
            yield item.table
        elif isinstance(item, InputError):
            yield item
        elif isinstance(item, Skipped) and skipped is not None:
            skipped[item.reason] += 1
