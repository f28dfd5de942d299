"""The learned ranker. Its score orders the candidates, and is then turned into a probability."""

from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np

from news_corpus.stamps import read_stamped
from plugin_bridge.overlap import Scores

FORMAT = 1
RANKER_FILE = "ranker.json"
RANKERS = Path(__file__).parent / "rankers"


class Weights(msgspec.Struct, frozen=True):
    """`calibration` weighs the columns of `calibration_inputs`."""

    features: dict[str, float]
    calibration: list[float]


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
        weights = (1 - brevity) * np.array(self.long.calibration) + brevity * np.array(self.short.calibration)
        odds = (calibration_inputs(self.scores(features, brevity), features) * weights).sum(axis=1)
        return np.asarray(1 / (1 + np.exp(-odds.clip(-50, 50))))

    def save(self, folder: Path) -> None:
        (folder / RANKER_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(self)) + b"\n")


def calibration_inputs(scores: Scores, features: Mapping[str, Scores]) -> Scores:
    """Only the first column differs between an article's candidates, so calibration keeps their order."""
    best = np.argmax(scores)
    columns = [scores, np.logaddexp.reduce(scores), features["dense"][best], features["tfidf"][best], 1.0]
    return np.stack(np.broadcast_arrays(*columns), axis=1)


def read_reranker(folder: Path) -> Reranker:
    return read_stamped(folder / RANKER_FILE, Reranker, FORMAT, "a ranker")
