"""Judgments with no labels at all: a made-up article from the parts of a table that the encoder does not see."""

import random
import re
from collections.abc import Iterable

from news_corpus.article import Article
from news_corpus.table import Table
from rank_training.judgments import Judged, fold_of

SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+(?=[A-Z])")
ROWS_TOLD = 2


def judged_by_themselves(tables: Iterable[Table], seed: int = 0) -> list[Judged]:
    """The article is a later sentence of the lead, or else some later rows, under a few words of the heading."""
    chance = random.Random(seed)
    judged = []
    for table in tables:
        heading = f"{table.title} {table.section} {table.caption}".split()
        kept = sorted(chance.sample(range(len(heading)), (len(heading) + 1) // 2))
        later_rows = table.text_rows()[len(table.rows) // 2 :]
        rows = chance.sample(later_rows, min(ROWS_TOLD, len(later_rows)))
        told = ". ".join(
            ", ".join(
                f"{name} {cell}".strip()
                for name, cell in zip(table.header or [""] * len(row), row, strict=False)
                if cell
            )
            for row in rows
        )
        text = chance.choice(SENTENCE_BREAK.split(table.content)[2:] or [told])
        article = Article(id=table.id, title=" ".join(heading[place] for place in kept), text=text[:2000])
        judged.append(Judged(article, {table.id: 1}, fold_of(table.page)))
    return judged
