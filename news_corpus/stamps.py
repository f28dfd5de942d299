"""Reading what was stored with a format version."""

from pathlib import Path
from typing import TypeVar

import msgspec

from news_corpus.errors import NewstablesError

Record = TypeVar("Record")


class Stamp(msgspec.Struct):
    format: int


def decode_stamped(data: bytes, kind: type[Record], newest: int, name: str) -> Record:
    try:
        found = msgspec.json.decode(data, type=Stamp).format
        if found > newest:
            raise NewstablesError(f"{name} has format {found}, and this version reads {newest}: upgrade newstables")
        return msgspec.json.decode(data, type=kind)
    except msgspec.DecodeError as error:
        raise NewstablesError(f"{name} is damaged: {error}") from None


def read_stamped(path: Path, kind: type[Record], newest: int, what: str) -> Record:
    if not path.is_file():
        raise NewstablesError(f"{path.parent} is not {what}: it has no {path.name}")
    return decode_stamped(path.read_bytes(), kind, newest, str(path))
