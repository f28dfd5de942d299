"""The document that an engine stores for a table."""

from typing import Any, NamedTuple

from encoder_export.graph import Vectors
from plugin_bridge.card import Card


class Entry(NamedTuple):
    """Where an indexed table came from, and a digest of what it was."""

    id: str
    source: str
    file: str
    fingerprint: str


class Stored(NamedTuple):
    """What can be read back from an engine."""

    card: Card
    packed_table: bytes


class Document(NamedTuple):
    entry: Entry
    texts: dict[str, str]
    keywords: dict[str, list[str]]
    details: dict[str, Any]
    vector: Vectors
    card: bytes
    packed_table: bytes
    was_encoded: bool
