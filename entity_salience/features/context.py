"""All that a feature may look at."""

from collections.abc import Mapping
from typing import NamedTuple

from entity_salience.knowledge_base import KnowledgeBase
from entity_salience.linking import Linked
from entity_salience.text import Text


class Context(NamedTuple):
    text: Text
    entities: list[Linked]
    knowledge: KnowledgeBase
    lexicon: Mapping[str, float]
