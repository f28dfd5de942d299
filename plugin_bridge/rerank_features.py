"""What the rerank knows about each candidate. Nothing here is an engine's own score."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from plugin_bridge.analysis import keys_of
from plugin_bridge.card import Card
from plugin_bridge.entity_card import (
    ABOUT,
    CONTEXT,
    COUNTRY,
    ENTITY,
    HYPERNYM,
    IN_CELLS,
    KEY_COLUMN,
    hypernym_key,
    years_in,
)
from plugin_bridge.overlap import Overlap, Scores, share
from plugin_bridge.reading import Reading
from plugin_bridge.signals import match_signals, shared_terms, within

ENTITY_PREFIX = "entity_"
LEAD_CHARACTERS = 1500


def rerank_features(reading: Reading, cards: Sequence[Card]) -> tuple[dict[str, Scores], dict[str, Scores]]:
    """The features, and the signals that some of them come from."""
    shared = shared_terms(reading.terms, cards)
    signals = match_signals(reading.terms, reading.vector, shared, cards)
    by_entities = {ENTITY_PREFIX + name: values for name, values in _entity_features(reading, cards).items()}
    features = {
        **{name: signals[name] for name in ("dense", "bm25", "tfidf", "title")},
        "dense_squared": signals["dense"].clip(min=0) ** 2,
        **_coverage_features(reading, cards, shared, signals["title"]),
        **_time_features(reading, cards),
        **by_entities,
        "is_list": np.array([card.traits.is_list for card in cards], float),
        "size": np.array([min(card.traits.log_rows, 5.5) for card in cards]),
        "numeric_share": np.array([card.traits.numeric_share for card in cards]),
    }
    return features, signals


def _coverage_features(reading: Reading, cards: Sequence[Card], shared: Overlap, title: Scores) -> dict[str, Scores]:
    terms = reading.terms
    selected = terms.weights * terms.selected
    headline = terms.idf * terms.in_headline if terms.in_headline.any() else selected
    title_idf = np.array([card.title_idf for card in cards])

    def covered(weights: Scores, *fields: str) -> Scores:
        return share(shared.total(weights, within(shared, *fields)), weights.sum())

    heading = ("title", "section", "caption")
    return {
        "title_unmatched": np.log1p((title_idf * (1 - title)).clip(min=0)),
        "title_in_headline": share(shared.total(terms.idf * terms.in_headline, within(shared, "title")), title_idf),
        "title_emphasis": share(shared.total(terms.weights, within(shared, "title")), title_idf),
        "headline_in_heading": covered(headline, *heading),
        "headline_in_frame": covered(headline, *heading, "headers"),
        "headline_anywhere": covered(headline, *heading, "headers", "lead", "cells"),
        "headline_in_prose": covered(headline, *heading, "lead"),
        "terms_in_heading": covered(selected, *heading),
        "terms_in_headers": covered(selected, "headers"),
        "terms_in_cells": covered(selected, "cells"),
    }


def _time_features(reading: Reading, cards: Sequence[Card]) -> dict[str, Scores]:
    article = reading.article
    named = set(years_in(f"{article.title} {article.text[:LEAD_CHARACTERS]}"))
    year = article.published.year if article.published else None
    rows = []
    for card in cards:
        years, span = card.traits.years, card.traits.cell_years
        is_named = not named.isdisjoint(years)
        away = min(abs(year - other) for other in years) if year and years else None
        rows.append(
            [
                bool(years),
                is_named,
                bool(years and named) and not is_named,
                0 if away is None else 1 / (1 + away),
                away is not None,
                bool(year and span and not years and span[0] <= year <= span[-1]),
                bool(year and span and span[-1] < year - 5),
            ]
        )
    names = (
        "has_year",
        "year_named",
        "other_year_named",
        "year_near",
        "year_comparable",
        "cells_span_date",
        "cells_old",
    )
    return dict(zip(names, np.array(rows, float).T, strict=True))


def _entity_features(reading: Reading, cards: Sequence[Card]) -> dict[str, Scores]:
    by_key: defaultdict[str, float] = defaultdict(float)
    for entity, value, _ in reading.entities:
        # Squared, so that the story's subjects outweigh its many passing names.
        for key in (entity.key, *([hypernym_key(entity.hypernym)] if entity.hypernym else [])):
            by_key[key] = max(by_key[key], value**2)
    keys, firsts = np.unique(keys_of(by_key), return_index=True)
    salience, each = np.array(list(by_key.values()))[firsts], np.ones(len(keys))
    shared = Overlap(keys, [card.entities for card in cards], ENTITY)
    whole = sum(value**2 for _, value, _ in reading.entities)

    def having(roles: int, without: int = 0) -> Scores:
        held = shared.in_table["roles"]
        return np.asarray((held & roles > 0) & (held & without == 0), float)

    title_countries = np.array([card.traits.title_countries for card in cards])
    key_entities = np.array([card.traits.key_entities for card in cards])
    return {
        "about": shared.highest(salience, having(ABOUT, without=COUNTRY)),
        "about_country": shared.highest(salience, having(COUNTRY)),
        "about_share": share(shared.total(salience, having(ABOUT | CONTEXT)), whole),
        "other_country": np.asarray((title_countries > 0) & (shared.total(each, having(COUNTRY)) == 0), float),
        "key_column": shared.highest(salience, having(KEY_COLUMN)),
        "key_column_share": share(shared.total(salience, having(KEY_COLUMN)), whole),
        "key_column_named": np.sqrt(share(shared.total(each, having(KEY_COLUMN)), key_entities + 5.0)),
        "cells": shared.highest(salience, having(IN_CELLS)),
        "share": share(shared.total(salience, having(ABOUT | CONTEXT | IN_CELLS)), whole),
        "hypernym_fit": shared.highest(salience, having(HYPERNYM)),
    }
