"""The document that an engine stores for a table."""

import hashlib
from typing import Any, NamedTuple

import msgspec
import numpy as np

from encoder_export.encoder import Vectors
from entity_salience.table_entities import TableEntities, table_entities
from news_corpus.table import Table
from plugin_bridge.analysis import normalise
from plugin_bridge.bundle import Bundle
from plugin_bridge.card import LARGEST_PACKED_TABLE, Card, pack_vector, unpack_table, unpack_vector, weigh_terms
from plugin_bridge.entity_card import pack_entities, traits_of
from plugin_bridge.table_text import field_texts, table_segments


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


def build_document(bundle: Bundle, entry: Entry, packed_table: bytes, earlier: Card | None) -> Document:
    """`earlier` is the table's card from the same encoder: its vector is reused if the tokens are the same."""
    table = unpack_table(packed_table)
    texts = {field: normalise(text) for field, text in field_texts(table).items()}
    entities = table_entities(table, bundle.knowledge)
    tokens = bundle.encoder.tokens(table_segments(table, entities.columns), "table")
    tokens_digest = hashlib.blake2b(np.array(tokens, "<u4").tobytes(), digest_size=8).digest()
    reused = earlier.vector if earlier and earlier.tokens_digest == tokens_digest else None
    vector = reused or pack_vector(bundle.encoder.run(tokens))
    terms, title_idf = weigh_terms(texts, bundle.statistics)
    card = Card(
        id=table.id,
        title=table.title,
        page=table.page,
        vector=vector,
        tokens_digest=tokens_digest,
        terms=terms,
        title_idf=title_idf,
        entities=pack_entities(entities),
        traits=traits_of(table, entities, texts["cells"]),
        packed_table=packed_table if len(packed_table) <= LARGEST_PACKED_TABLE else b"",
    )
    details = {"url": table.url, "licence": table.licence, "retrieved": table.retrieved, "row_count": len(table.rows)}
    return Document(
        entry=entry,
        texts=texts,
        keywords=_keywords(table, entry, entities),
        details={name: value for name, value in details.items() if value not in ("", None)},
        vector=unpack_vector(vector),
        card=msgspec.msgpack.encode(card),
        packed_table=packed_table,
        was_encoded=reused is None,
    )


def _keywords(table: Table, entry: Entry, entities: TableEntities) -> dict[str, list[str]]:
    return {
        "source": [entry.source],
        "page": list(dict.fromkeys([table.page, table.title])),
        "site": [table.site] if table.site else [],
        "tags": list(table.tags),
        "hypernyms": list(dict.fromkeys(column.hypernym for column in entities.columns)),
    }
