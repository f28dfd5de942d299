"""Training the rerank: weights that order each article's candidates, then a calibration of the scores."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit
from tqdm import tqdm

from news_corpus.errors import NewstablesError
from news_corpus.streams import threaded_map, usable_cores
from plugin_bridge.options import SearchOptions
from plugin_bridge.overlap import Scores
from plugin_bridge.rerank_features import rerank_features
from plugin_bridge.reranker import Reranker, Weights, calibration_inputs
from plugin_bridge.searcher import GenerationSearcher
from plugin_bridge.signals import ARTICLE_WEIGHTS, HEADLINE_WEIGHTS, brevity, match_signals, shared_terms
from rank_training.judgments import Judged

# Weights are drawn towards the hybrid's, so that few judgments still give a sound ranker.
PRIOR_SCALE = 15.0
PRIOR_STRENGTH = 20.0
CALIBRATION_DEPTH = 10


class Candidates(NamedTuple):
    """An article's candidates. With `is_complete`, a table without a grade is known not to match."""

    judged: Judged
    ids: list[str]
    features: dict[str, Scores]
    brevity: float
    is_complete: bool

    @property
    def grades(self) -> NDArray[np.int64]:
        return np.array([self.judged.grades.get(id_, 0) for id_ in self.ids])


def collect(searcher: GenerationSearcher, judged: Sequence[Judged], is_complete: bool = True) -> list[Candidates]:
    options = SearchOptions()

    def candidates_of(item: Judged) -> Candidates | None:
        reading = searcher.read(item.article, options)
        cards = sorted(searcher.candidates(reading, options), key=lambda card: card.id)
        if not cards:
            return None
        shared = shared_terms(reading.terms, cards)
        features = rerank_features(reading, cards, shared, match_signals(reading.terms, reading.vector, shared, cards))
        return Candidates(item, [card.id for card in cards], features, brevity(reading.terms), is_complete)

    found = threaded_map(candidates_of, judged, usable_cores() + 1)
    return list(filter(None, tqdm(found, "Scoring candidates", len(judged), leave=False, disable=None)))


def as_headlines(judged: Iterable[Judged]) -> list[Judged]:
    """The same judgments for the headline alone: every other one without its date."""
    whole = [item for item in judged if item.article.title and item.article.text]
    return [
        item._replace(article=replace(item.article, text="", published=item.article.published if number % 2 else None))
        for number, item in enumerate(whole)
    ]


def _for_both_lengths(values: Scores, short: float) -> Scores:
    return np.hstack([(1 - short) * values, short * values])


def _fit_order(lists: Sequence[Candidates], names: list[str]) -> Scores:
    """Minimise the cross-entropy between each article's grades and the softmax of its scores."""
    plain = [np.stack([found.features[name] for name in names], axis=1) for found in lists]
    spread = np.tile(np.concatenate(plain).std(axis=0) + 0.01, 2)
    values = (
        np.concatenate([_for_both_lengths(rows, found.brevity) for rows, found in zip(plain, lists, strict=True)])
        / spread
    )
    gains = [2.0**found.grades - 1 for found in lists]
    targets = np.concatenate([gain / np.sqrt(gain.sum()) for gain in gains])
    sizes = list(map(len, gains))
    starts = np.cumsum([0, *sizes[:-1]])
    totals = np.add.reduceat(targets, starts)
    hybrid = [
        weights.get(name, 0) / weights["dense"] for weights in (ARTICLE_WEIGHTS, HEADLINE_WEIGHTS) for name in names
    ]
    prior = PRIOR_SCALE * np.array(hybrid) * spread

    def loss(weights: Scores) -> tuple[float, Scores]:
        scores = values @ weights
        log_sums = np.logaddexp.reduceat(scores, starts)
        expected = np.exp(scores - np.repeat(log_sums, sizes)) * np.repeat(totals, sizes)
        away = weights - prior
        value = totals @ log_sums - targets @ scores + PRIOR_STRENGTH * away @ away
        return value, values.T @ (expected - targets) + 2 * PRIOR_STRENGTH * away

    return np.asarray(minimize(loss, prior, jac=True, method="L-BFGS-B").x / spread)


def _fit_calibration(lists: Sequence[Candidates], reranker: Reranker) -> Scores:
    """Logistic regression for whether each of the top candidates is relevant."""
    rows, grades = [], []
    for found in lists:
        scores = reranker.scores(found.features, found.brevity)
        top = np.argsort(-scores)[:CALIBRATION_DEPTH]
        rows.append(_for_both_lengths(calibration_inputs(scores, found.features)[top], found.brevity))
        grades.append(found.grades[top])
    values, is_relevant = np.concatenate(rows), np.concatenate(grades) > 0

    def loss(weights: Scores) -> tuple[float, Scores]:
        odds = values @ weights
        # Where one length has no examples, it follows the other.
        apart = weights - np.roll(weights, len(weights) // 2)
        value = np.logaddexp(0, odds).sum() - is_relevant @ odds + 0.01 * (weights @ weights + apart @ apart / 2)
        return value, values.T @ (expit(odds) - is_relevant) + 0.02 * (weights + apart)

    # The score's own weight stays positive, so that relevance keeps the order.
    bounds = [(0.05, None), *[(None, None)] * (values.shape[1] // 2 - 1)] * 2
    return np.asarray(minimize(loss, np.zeros(values.shape[1]), jac=True, method="L-BFGS-B", bounds=bounds).x)


def fit_reranker(lists: Sequence[Candidates], encoder: str, without_prefix: str | None = None) -> Reranker:
    answerable = [found for found in lists if found.grades.any()]
    if not answerable:
        raise NewstablesError("no judged table is among any article's candidates: are the qrels for this index?")
    names = [name for name in lists[0].features if not (without_prefix and name.startswith(without_prefix))]
    long, short = (
        dict(zip(names, half.round(5).tolist(), strict=True)) for half in np.split(_fit_order(answerable, names), 2)
    )
    ordering = Reranker(encoder=encoder, long=Weights(long, []), short=Weights(short, []))
    calibration = _fit_calibration([found for found in lists if found.is_complete] or lists, ordering)
    for_long, for_short = (half.round(5).tolist() for half in np.split(calibration, 2))
    return Reranker(encoder=encoder, long=Weights(long, for_long), short=Weights(short, for_short))


def out_of_fold(lists: Sequence[Candidates], without_prefix: str | None = None) -> dict[int, Reranker]:
    """For each fold, a ranker that was trained on the others."""
    folds = sorted({found.judged.fold for found in lists})
    return {
        fold: fit_reranker([found for found in lists if found.judged.fold != fold], "", without_prefix)
        for fold in folds
    }
