"""The learned ranker. Its score orders the candidates, and is then turned into a probability."""

from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np

from news_corpus.stamps import read_stamped
from plugin_bridge.overlap import Scores

FORMAT = 1
RANKER_FILE = "ranker.json"
DEFAULT_RANKER = Path(__file__).parent / "default"


class Weights(msgspec.Struct, frozen=True):
    """A score's log odds of relevance are `slope * score + intercept`."""

    features: dict[str, float]
    slope: float = 1.0
    intercept: float = 0.0


class Reranker(msgspec.Struct, frozen=True, kw_only=True):
    """Linear in the features, with one set of weights for whole articles and one for headlines and keywords.

    `encoder` names the weights of the encoder whose cosines it was trained on.
    """

    format: int = FORMAT
    encoder: str
    long: Weights
    short: Weights

    def scores(self, features: Mapping[str, Scores], brevity: float) -> Scores:
        def weight(name: str) -> float:
            return (1 - brevity) * self.long.features[name] + brevity * self.short.features[name]

        return np.asarray(sum(weight(name) * features[name] for name in self.long.features))

    def relevance(self, features: Mapping[str, Scores], brevity: float) -> Scores:
        scores = self.scores(features, brevity)
        odds = sum(
            share * (weights.slope * scores + weights.intercept)
            for share, weights in ((1 - brevity, self.long), (brevity, self.short))
        )
        return np.asarray(1 / (1 + np.exp(-np.clip(odds, -50, 50))))

    def save(self, folder: Path) -> None:
        (folder / RANKER_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(self)) + b"\n")


def read_reranker(folder: Path) -> Reranker:
    return read_stamped(folder / RANKER_FILE, Reranker, FORMAT, "a ranker")
