"""Comparing the sources with the index, without writing to it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import replace
from pathlib import Path

import msgspec

from indexer.records import FileNote, Ledger, SourceNote
from indexer.sources import Source
from indexer.spool import Spool
from news_corpus.errors import InputError, NewstablesError
from news_corpus.reading import Found, Item, Known, ReadOptions, Skipped, digest_of
from news_corpus.table_reader import TableFile
from plugin_bridge.card import pack_table
from plugin_bridge.document import Entry

ReadFiles = Callable[[list[TableFile], ReadOptions], Iterable[Iterable[Item]]]

ALWAYS_DELETABLE = 10


def content_digest(entry: Entry) -> str:
    """A fingerprint is a digest of the table, a dot, and for JSON one of the text that it was parsed from."""
    return entry.fingerprint.partition(".")[0]


class Survey:
    """What the index should hold. Tables that are new or changed go into the spool."""

    def __init__(self, indexed: Mapping[str, Entry], ledger: Ledger, taken_down: Set[str], spool: Spool) -> None:
        self.indexed, self.spool = indexed, spool
        self.found: dict[str, Entry] = {}
        self.deleted = {id_ for id_ in taken_down if id_ in indexed}
        self.notes: dict[str, SourceNote] = {}
        self.errors: list[InputError] = []
        self.skipped: Counter[str] = Counter()
        self._ledger, self._taken_down = ledger, taken_down
        self._indexed_by_file: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        for entry in indexed.values():
            self._indexed_by_file[entry.source, entry.file].append(entry.id)
        self._protected: dict[str, str] = {}

    def wanted(self) -> dict[str, Entry]:
        kept = {id_: entry for id_, entry in self.indexed.items() if id_ not in self.deleted}
        return kept | self.found

    def read(self, sources: list[Source], options: ReadOptions, read_files: ReadFiles) -> None:
        named = {source.name for source in sources}
        self._protected = {
            name: note.path
            for name, note in self._ledger.sources.items()
            if name not in named and Path(note.path).exists()
        }
        known = {text: id_ for id_, entry in self.indexed.items() if (text := entry.fingerprint.partition(".")[2])}
        for source in sources:
            self._read_source(source, replace(options, known=known), read_files)
        self.deleted -= self.found.keys()  # A table may have moved from one source to another.

    def _read_source(self, source: Source, options: ReadOptions, read_files: ReadFiles) -> None:
        earlier = self._ledger.sources.get(source.name, SourceNote("")).files
        notes = {
            file.name: note
            for file, digest in source.files.items()
            if (note := earlier.get(file.name))
            and (note.digest, note.tables) == (digest, len(self._indexed_by_file[source.name, file.name]))
        }
        changed_items = iter(read_files([file for file in source.files if file.name not in notes], options))
        faulty: set[str] = set()
        held = 0
        for file, digest in source.files.items():
            if unchanged := notes.pop(file.name, None):
                items: Iterable[Item] = self._as_indexed(source, file, unchanged)
            else:
                items = next(changed_items)
            errors_before, found_before = len(self.errors), len(self.found)
            seen, skipped = self._take(items, source.name, file.name)
            held += seen
            self.skipped.update(skipped)
            if len(self.errors) > errors_before:
                faulty.add(file.name)
            else:
                notes[file.name] = FileNote(digest, len(self.found) - found_before, dict(skipped))
        if held:
            self._note_deletions(source.name, faulty)
        elif not faulty:
            self.errors.append(InputError(str(source.path), f"no table was found in it{self._skipped_hint()}"))
        self.notes[source.name] = SourceNote(str(source.path), files=notes if held else {})

    def _skipped_hint(self) -> str:
        return f" (skipped: {'; '.join(self.skipped)})" if self.skipped else ""

    def _as_indexed(self, source: Source, file: TableFile, note: FileNote) -> list[Item]:
        where = str(file.path)
        skipped = [Skipped(where, reason) for reason in Counter(note.skipped).elements()]
        return [*(Known(where, id_) for id_ in self._indexed_by_file[source.name, file.name]), *skipped]

    def _take(self, items: Iterable[Item], source: str, file: str) -> tuple[int, Counter[str]]:
        """Returns how many tables the file holds, and why others were skipped."""
        seen, skipped = 0, Counter[str]()
        for item in items:
            if isinstance(item, InputError):
                self.errors.append(item)
            elif isinstance(item, Skipped):
                skipped[item.reason] += 1
            else:
                seen += 1
                if (item.id if isinstance(item, Known) else item.table.id) in self._taken_down:
                    skipped["taken down"] += 1
                else:
                    self._claim(item, source, file)
        return seen, skipped

    def _claim(self, item: Found | Known, source: str, file: str) -> None:
        if isinstance(item, Known):
            entry = Entry(item.id, source, file, self.indexed[item.id].fingerprint)
        else:
            fingerprint = f"{digest_of(msgspec.json.encode(item.table))}.{item.text_digest}"
            entry = Entry(item.table.id, source, file, fingerprint)
        indexed = self.indexed.get(entry.id)
        is_same = indexed is not None and content_digest(indexed) == content_digest(entry)
        if first := self.found.get(entry.id):
            self.errors.append(InputError(item.where, f"the id {entry.id!r} is also that of a table in {first.file}"))
        elif indexed and not is_same and indexed.source in self._protected:
            cause = f"the id {entry.id!r} belongs to a table of {self._protected[indexed.source]}"
            remedy = f"to replace that source, first run `newstables remove --source {indexed.source}`"
            self.errors.append(InputError(item.where, f"{cause}; {remedy}"))
        elif indexed and is_same:
            self.found[entry.id] = indexed if indexed[:3] == entry[:3] else entry
        elif isinstance(item, Found):
            self.found[entry.id] = entry
            self.spool[entry.id] = pack_table(item.table)

    def _note_deletions(self, source: str, faulty_files: Set[str]) -> None:
        for (name, file), ids in self._indexed_by_file.items():
            if name == source and file not in faulty_files:
                self.deleted.update(id_ for id_ in ids if id_ not in self.found)

    def check_deletions(self, max_share: float) -> None:
        sizes = Counter(entry.source for entry in self.indexed.values())
        for source, count in Counter(self.indexed[id_].source for id_ in self.deleted - self._taken_down).items():
            if count > max(ALWAYS_DELETABLE, max_share * sizes[source]):
                raise NewstablesError(
                    f"this run would remove {count:,} of the {sizes[source]:,} tables of {source}, so nothing was "
                    "changed: check the source, and if it is right run again with --max-delete 1"
                )

    def churn(self) -> int:
        return len(self.deleted) + sum(id_ in self.spool for id_ in self.found)
