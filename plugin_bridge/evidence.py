"""Why a table matches: the entities that it shares with the article, and the rows that matter."""

import math
from collections import defaultdict

import msgspec
import numpy as np

from entity_salience.knowledge_base import KnowledgeBase
from entity_salience.table_entities import cell_entities, heading_keys
from news_corpus.table import Table
from plugin_bridge.analysis import stem, terms
from plugin_bridge.reading import Reading

SHOWN_ROWS = 5
LISTED_ROWS = 20
LEAST_SHARE_OF_BEST = 0.2
# A story's main entity in a row counts for several of its best words.
ENTITY_WEIGHT = 4.0


class SharedEntity(msgspec.Struct, frozen=True):
    """`row_numbers` are the first rows that mention it. It may also, or only, be in the table's heading."""

    name: str
    salience: float
    hypernym: str | None
    in_heading: bool
    row_numbers: list[int]


class Evidence:
    def __init__(self, reading: Reading, knowledge: KnowledgeBase) -> None:
        self._knowledge = knowledge
        self._entities = {salient.entity.key: salient for salient in reading.entities}
        weights = reading.terms.weights / reading.terms.weights.max(initial=1e-9)
        self._words = {
            stem(reading.terms.words[place]): weights[place].item() for place in np.flatnonzero(reading.terms.selected)
        }

    def find(self, table: Table) -> tuple[list[SharedEntity], list[int]]:
        """The shared entities, most salient first, and the numbers of the rows to show."""
        entity_rows, word_rows = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
        for number, (row, texts) in enumerate(zip(table.rows, table.text_rows(), strict=True)):
            keys = {entity.key for cell in row for entity in cell_entities(cell, self._knowledge)}
            for key in keys & self._entities.keys():
                entity_rows[key].append(number)
            for term in self._words.keys() & terms(" ".join(texts)):
                word_rows[term].append(number)

        heading = heading_keys(table.title) | heading_keys(table.section) | heading_keys(table.caption)
        heading.add(self._knowledge.by_title(table.title).key)
        shared = [
            SharedEntity(
                entity.name,
                round(value, 4),
                entity.hypernym or None,
                key in heading,
                entity_rows.get(key, [])[:LISTED_ROWS],
            )
            for key, (entity, value, _) in self._entities.items()
            if key in heading or key in entity_rows
        ]
        clues = [(ENTITY_WEIGHT * self._entities[key].salience, rows) for key, rows in sorted(entity_rows.items())]
        clues += [(self._words[term], rows) for term, rows in sorted(word_rows.items())]
        return shared, _best_rows(clues)


def _best_rows(clues: list[tuple[float, list[int]]]) -> list[int]:
    """A clue counts for less the more rows have it."""
    scores: defaultdict[int, float] = defaultdict(float)
    for weight, rows in clues:
        for number in rows:
            scores[number] += weight / math.sqrt(len(rows))
    best = sorted(scores, key=lambda number: (-scores[number], number))[:SHOWN_ROWS]
    return sorted(number for number in best if scores[number] >= LEAST_SHARE_OF_BEST * scores[best[0]])
