"""Why a table matches: the entities that it shares with the article, and the rows that matter."""

import math
from collections import defaultdict

import msgspec

from entity_salience.knowledge_base import KnowledgeBase
from entity_salience.table_entities import heading_entities, linked_cells
from news_corpus.table import Table
from plugin_bridge.analysis import term_keys
from plugin_bridge.overlap import matching_keys
from plugin_bridge.reading import Reading

Clue = tuple[float, list[int]]  # A weight, and the rows that have it.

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
        self._term_keys, self._term_weights = (
            reading.terms.keys[reading.terms.selected],
            weights[reading.terms.selected],
        )

    def find(self, table: Table) -> tuple[list[SharedEntity], list[int]]:
        """The shared entities, most salient first, and the numbers of the rows to show."""
        entity_rows = self._entity_rows(table)
        heading = set[str]().union(*heading_entities(table, self._knowledge))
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
        return shared, _best_rows(clues + self._term_clues(table))

    def _entity_rows(self, table: Table) -> dict[str, list[int]]:
        shared = {
            cell: keys
            for cell, entities in linked_cells(table, self._knowledge).items()
            if (keys := [entity.key for entity in entities if entity.key in self._entities])
        }
        rows = defaultdict[str, list[int]](list)
        for number, row in enumerate(table.rows if shared else ()):
            for key in {key for cell in shared.keys() & row for key in shared[cell]}:
                rows[key].append(number)
        return rows

    def _term_clues(self, table: Table) -> list[Clue]:
        keys, lengths = term_keys(map(" ".join, table.text_rows()))
        found, places = matching_keys(self._term_keys, keys)
        rows = defaultdict[int, dict[int, None]](dict)
        for place, number in zip(places.tolist(), lengths.cumsum().searchsorted(found, "right").tolist(), strict=True):
            rows[place][number] = None
        return [(self._term_weights.item(place), list(rows[place])) for place in sorted(rows)]


def _best_rows(clues: list[Clue]) -> list[int]:
    """A clue counts for less the more rows have it."""
    scores: defaultdict[int, float] = defaultdict(float)
    for weight, rows in clues:
        for number in rows:
            scores[number] += weight / math.sqrt(len(rows))
    best = sorted(scores, key=lambda number: (-scores[number], number))[:SHOWN_ROWS]
    return sorted(number for number in best if scores[number] >= LEAST_SHARE_OF_BEST * scores[best[0]])
