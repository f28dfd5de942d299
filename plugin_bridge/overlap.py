"""The keys, of terms or of entities, that each candidate shares with an article."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float64]


class Overlap:
    """`packed` holds each candidate's records of type `kind`, which have a `key`. `keys` are the article's, sorted."""

    def __init__(self, keys: NDArray[np.uint32], packed: Sequence[bytes], kind: np.dtype[Any]) -> None:
        held = np.frombuffer(b"".join(packed), kind)
        # A coarse table rules most keys out far faster than a binary search.
        possible = np.zeros(2**16, bool)
        possible[keys >> 16] = True
        likely = np.flatnonzero(possible[held["key"] >> 16])
        places = keys.searchsorted(held["key"][likely]).clip(max=len(keys) - 1)
        matches = keys[places] == held["key"][likely]
        self.in_table, self._in_article = held[likely[matches]], places[matches]
        ends = np.cumsum([len(records) // kind.itemsize for records in packed])
        self._owners, self._count = ends.searchsorted(likely[matches], "right"), len(packed)

    def total(self, article_side: NDArray[Any], table_side: NDArray[Any]) -> Scores:
        """For each candidate, the sum over its shared keys of the product of the two sides' values."""
        values = article_side[self._in_article] * table_side.astype(float)
        return np.bincount(self._owners, values, self._count).astype(float)

    def highest(self, article_side: NDArray[Any], table_side: NDArray[Any]) -> Scores:
        highest = np.zeros(self._count)
        np.maximum.at(highest, self._owners, article_side[self._in_article] * table_side)
        return highest


def share(part: Scores, whole: Scores | float) -> Scores:
    return part / np.maximum(whole, 1e-9)
