"""What a search returns: tables, each with its scores and the rows that matter."""

from datetime import date
from typing import Any

import msgspec
import numpy as np

from news_corpus.table import Table, cell_text
from plugin_bridge.analysis import stem, terms
from plugin_bridge.query import ArticleTerms

SHOWN_ROWS = 5


class Hit(msgspec.Struct, frozen=True, kw_only=True):
    """`rows` are the few that matter, and `row_numbers` their places in `table.rows`, from 0."""

    id: str
    title: str
    url: str
    relevance: float
    signals: dict[str, float]
    entities: list[str]
    section: str
    caption: str
    header: list[str]
    rows: list[list[str]]
    row_numbers: list[int]
    row_count: int
    retrieved: date | None
    revision: str
    licence: str
    table: Table

    def to_json(self) -> dict[str, Any]:
        """The hit as `search --json` prints it: all but the whole table."""
        fields = msgspec.structs.asdict(self)
        del fields["table"]
        plain: dict[str, Any] = msgspec.to_builtins(fields)
        return plain


def make_hit(table: Table, relevance: float, signals: dict[str, float], article: ArticleTerms) -> Hit:
    numbers = _rows_that_matter(table, article)
    return Hit(
        id=table.id,
        title=table.title,
        url=table.url,
        relevance=round(relevance, 4),
        signals={name: round(score, 4) for name, score in signals.items()},
        entities=[],
        section=table.section,
        caption=table.caption,
        header=table.header,
        rows=[list(map(cell_text, table.rows[number])) for number in numbers],
        row_numbers=numbers,
        row_count=len(table.rows),
        retrieved=table.retrieved,
        revision=table.revision,
        licence=table.licence,
        table=table,
    )


def _rows_that_matter(table: Table, article: ArticleTerms) -> list[int]:
    weights = {stem(article.words[place]): article.weights[place] for place in np.flatnonzero(article.selected)}
    scores = [sum(weights[term] for term in weights.keys() & terms(" ".join(row))) for row in table.text_rows()]
    best = sorted(range(len(scores)), key=lambda number: -scores[number])[:SHOWN_ROWS]
    return sorted([number for number in best if scores[number]] or best)
