"""Tables waiting to be written, on disk: sources are read once, and memory does not grow with them."""

from collections.abc import Iterable, Iterator
from typing import IO

from news_corpus.table import Table
from plugin_bridge.card import unpack_table


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._places: dict[str, tuple[int, int]] = {}
        self._end = 0

    def __contains__(self, id_: str) -> bool:
        return id_ in self._places

    def __getitem__(self, id_: str) -> bytes:
        start, length = self._places[id_]
        self._file.seek(start)
        return self._file.read(length)

    def __setitem__(self, id_: str, packed_table: bytes) -> None:
        self._places[id_] = self._end, len(packed_table)
        self._file.seek(self._end)
        self._end += self._file.write(packed_table)

    def tables(self, ids: Iterable[str]) -> Iterator[Table]:
        return (unpack_table(self[id_]) for id_ in ids)
