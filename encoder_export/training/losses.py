"""Losses over the cosines of a batch: a row for each article, a column for each table."""

from typing import Any

import torch

MARGIN = 0.2
INVERSE_TEMPERATURE = 20.0


def triplet_hinge(cosines: Any, grades: Any, own_negatives: Any) -> Any:
    """The paper's max(0, f(A, T-) - f(A, T+) + margin), over each article's own positives and negatives."""
    shortfalls = torch.relu(cosines[:, None, :] - cosines[:, :, None] + MARGIN)
    weights = grades[:, :, None] * own_negatives[:, None, :]
    return (shortfalls * weights).sum() / weights.sum().clamp(min=1)


def contrastive(cosines: Any, grades: Any, own_negatives: Any) -> Any:
    """Each positive against every table of the batch that is not known to match the article."""
    logits = INVERSE_TEMPERATURE * cosines
    rivals = logits.masked_fill(grades > 0, -1e4).logsumexp(dim=1, keepdim=True)
    return (torch.nn.functional.softplus(rivals - logits) * grades).sum() / grades.sum()


LOSSES = {"triplet": triplet_hinge, "contrastive": contrastive}
