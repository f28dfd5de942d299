"""How well each candidate matches an article, by words and by vector, and the methods that fuse those."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from encoder_export.encoder import Vectors
from plugin_bridge.card import FIELD_BITS, TERM, Card, unpack_vector
from plugin_bridge.query import ArticleTerms

Scores = NDArray[np.float64]

# The weight of words depends on the query's length: a headline's few words all count, an article's mostly do not.
HEADLINE_WEIGHTS = {"dense": 1.0, "bm25": 2.0, "tfidf": 0.0, "title": 0.0}
ARTICLE_WEIGHTS = {"dense": 1.0, "bm25": 0.0, "tfidf": 0.8, "title": 0.1}
HALFWAY_TERMS = 25


class SharedTerms:
    """Each term that a candidate shares with the article."""

    def __init__(self, article: ArticleTerms, cards: Sequence[Card]) -> None:
        held = np.frombuffer(b"".join(card.terms for card in cards), TERM)
        owners = np.repeat(np.arange(len(cards)), [len(card.terms) // TERM.itemsize for card in cards])
        # A coarse table rules most terms out far faster than a binary search.
        possible = np.zeros(2**16, bool)
        possible[article.keys >> 16] = True
        likely = np.flatnonzero(possible[held["key"] >> 16])
        places = article.keys.searchsorted(held["key"][likely]).clip(max=len(article.keys) - 1)
        matches = article.keys[places] == held["key"][likely]
        self.in_table, self.in_article = held[likely[matches]], places[matches]
        self._owners, self._cards = owners[likely[matches]], len(cards)

    def total(self, article_side: NDArray[np.number | np.bool_], table_side: NDArray[np.generic]) -> Scores:
        """For each candidate, the sum over its shared terms of the product of the two sides' values."""
        values = article_side[self.in_article] * table_side.astype(float)
        return np.bincount(self._owners, values, self._cards).astype(float)

    def within(self, *fields: str) -> NDArray[np.bool_]:
        found: NDArray[np.bool_] = self.in_table["fields"] & sum(FIELD_BITS[field] for field in fields) > 0
        return found


def share(part: Scores, whole: Scores | float) -> Scores:
    return part / np.maximum(whole, 1e-9)


def word_signals(article: ArticleTerms, shared: SharedTerms, cards: Sequence[Card]) -> dict[str, Scores]:
    """Each lies between 0 and 1. `title` is the share of the table's title that the article covers."""
    selected = article.weights * article.selected
    title_idf = np.array([card.title_idf for card in cards])
    return {
        "bm25": share(shared.total(selected, shared.in_table["bm25"]), selected.sum()),
        "tfidf": share(shared.total(article.weights, shared.in_table["tfidf"]), np.linalg.norm(article.weights).item()),
        "title": share(shared.total(article.idf, shared.within("title")), title_idf),
    }


def cosines(vector: Vectors, cards: Sequence[Card]) -> Scores:
    vectors = unpack_vector(b"".join(card.vector for card in cards)).reshape(-1, len(vector))
    # Not a matrix product, whose rounding depends on a row's place: equal tables must tie.
    return np.asarray((vectors * vector).sum(axis=1), float)


def brevity(article: ArticleTerms) -> float:
    """Near 1 for keywords or a headline, near 0 for a whole article."""
    return 1 / (1 + (len(article.keys) / HALFWAY_TERMS) ** 2)


def fuse(signals: dict[str, Scores], article: ArticleTerms) -> Scores:
    short = brevity(article)
    weights = {name: short * HEADLINE_WEIGHTS[name] + (1 - short) * ARTICLE_WEIGHTS[name] for name in ARTICLE_WEIGHTS}
    return np.asarray(sum(weight * signals[name] for name, weight in weights.items()) / sum(weights.values()))
