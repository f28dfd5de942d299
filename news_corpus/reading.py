"""What the table readers are told, and what they yield."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from news_corpus.errors import InputError
from news_corpus.table import Table


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The first three choose among the tables of web pages. `known` maps `text_digest`s to ids, to skip parsing."""

    min_rows: int = 5
    list_pages: bool = False
    representative: bool = False
    known: Mapping[str, str] = field(default_factory=dict, repr=False)


class Found(NamedTuple):
    where: str
    table: Table
    text_digest: str = ""


class Known(NamedTuple):
    """A record whose text is exactly one of those in `ReadOptions.known`."""

    where: str
    id: str


class Skipped(NamedTuple):
    """A page's table that a rule left out."""

    where: str
    reason: str


Item = Found | Known | Skipped | InputError


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]
