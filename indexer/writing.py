"""Encoding tables and writing them, with reading, encoding and writing overlapped."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from tqdm import tqdm

from indexer.options import IndexOptions
from indexer.spool import Spool
from indexer.workers import Workers
from news_corpus.errors import NewstablesError
from news_corpus.streams import chunks, threaded_map
from plugin_bridge.bundle import Bundle
from plugin_bridge.document import Document, Entry, Stored
from plugin_bridge.document_building import Job
from plugin_bridge.engines.protocol import Engine, Rejection

FETCH_TABLES = 200
# Sizes in bytes of packed table, where an ordinary table counts as TABLE_BYTES: large ones go in smaller batches.
TABLE_BYTES = 4096
JOB_BYTES = 32 * TABLE_BYTES
BATCH_TABLES = 400


class Origin(NamedTuple):
    """Where the tables to write are: in the spool or, when unchanged, in the live generation."""

    spool: Spool
    engine: Engine
    generation: str
    indexed: Mapping[str, Entry]

    def stored(self, ids: list[str]) -> dict[str, Stored]:
        stored = self.engine.fetch(self.generation, ids)
        if len(stored) < len(ids):
            raise NewstablesError(f"tables vanished from {self.engine} during the run: run again")
        return stored

    def spool_all(self, ids: Iterable[str]) -> None:
        for batch in chunks((id_ for id_ in ids if id_ not in self.spool), FETCH_TABLES):
            for id_, stored in self.stored(batch).items():
                self.spool[id_] = stored.packed_table

    def jobs(self, entries: Iterable[Entry], reuse_vectors: bool) -> Iterator[Job]:
        for batch in chunks(entries, FETCH_TABLES):
            ids = [entry.id for entry in batch if entry.id in self.indexed]
            stored = self.stored([id_ for id_ in ids if reuse_vectors or id_ not in self.spool])
            for entry in batch:
                packed = self.spool[entry.id] if entry.id in self.spool else stored[entry.id].packed_table
                yield Job(entry, packed, stored[entry.id].card if reuse_vectors and entry.id in stored else None)


def _weight(item: Job | Document) -> int:
    return max(TABLE_BYTES, len(item.packed_table))


def documents_of(jobs: Iterable[Job], bundle: Bundle, workers: Workers) -> Iterator[Document]:
    return chain.from_iterable(workers.build(bundle, chunks(jobs, JOB_BYTES, _weight)))


def write_documents(
    documents: Iterable[Document], write: Callable[[list[Document]], list[Rejection]], total: int, options: IndexOptions
) -> tuple[int, list[Rejection]]:
    """Returns how many were encoded, and those that the engine refused."""
    started, sent = time.monotonic(), 0

    def send(batch: list[Document]) -> tuple[int, list[Rejection]]:
        nonlocal sent
        sent += len(batch)
        if options.max_rate:
            time.sleep(max(0.0, started + sent / options.max_rate - time.monotonic()))
        return sum(document.was_encoded for document in batch), write(batch)

    shown = tqdm(documents, "Indexing", total, unit=" tables", leave=False, disable=not options.progress)
    batch_tables = min(BATCH_TABLES, max(1, total // 8), max(1, int(options.max_rate or BATCH_TABLES)))
    outcomes = list(threaded_map(send, chunks(shown, batch_tables * TABLE_BYTES, _weight), 1))
    return sum(encoded for encoded, _ in outcomes), [rejection for _, refused in outcomes for rejection in refused]
