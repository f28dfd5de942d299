"""How rare each term is, and how long each field is, in the tables that a generation was built from."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from news_corpus.stamps import read_stamped
from news_corpus.streams import chunks
from news_corpus.table import Table
from plugin_bridge.analysis import keys_of, terms
from plugin_bridge.table_text import FIELD_WEIGHTS, field_texts

FORMAT = 1


class Summary(msgspec.Struct, frozen=True):
    format: int
    tables: int
    mean_lengths: dict[str, float]


class TermStatistics:
    def __init__(self, folder: Path) -> None:
        summary = read_stamped(folder / "terms.json", Summary, FORMAT, "a folder of term statistics")
        self.tables, self.mean_lengths = summary.tables, summary.mean_lengths
        self._keys, self._counts = np.load(folder / "terms.npy")

    def table_counts(self, keys: NDArray[np.uint32]) -> NDArray[np.uint32]:
        places = self._keys.searchsorted(keys).clip(max=len(self._keys) - 1)
        return np.where(self._keys[places] == keys, self._counts[places], 0)

    def idf(self, keys: NDArray[np.uint32]) -> NDArray[np.float64]:
        counts = self.table_counts(keys).clip(min=1)
        return np.asarray(np.log1p((self.tables - counts + 0.5) / (counts + 0.5)))


def write_term_statistics(tables: Iterable[Table], folder: Path) -> None:
    keys: NDArray[Any] = np.zeros(1, np.uint32)
    counts: NDArray[Any] = np.zeros(1)  # Never empty, so look-ups need no special case.
    lengths: dict[str, list[int]] = {field: [] for field in FIELD_WEIGHTS}

    def table_keys(table: Table) -> NDArray[np.uint32]:
        distinct: set[str] = set()
        for field, text in field_texts(table).items():
            found = terms(text)
            lengths[field].append(len(found))
            distinct.update(found)
        return keys_of(distinct)

    for batch in chunks(map(table_keys, tables), 4_000_000, len):
        added, added_counts = np.unique(np.concatenate(batch), return_counts=True)
        keys, places = np.unique(np.concatenate([keys, added]), return_inverse=True)
        counts = np.bincount(places, np.concatenate([counts, added_counts]))
    means = {field: max(1.0, sum(found) / max(1, len(found) - found.count(0))) for field, found in lengths.items()}
    summary = Summary(FORMAT, max(1, len(lengths["title"])), means)
    (folder / "terms.json").write_bytes(msgspec.json.encode(summary))
    np.save(folder / "terms.npy", np.stack([keys, counts.astype(np.uint32)]))
