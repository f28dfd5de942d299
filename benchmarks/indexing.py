"""Indexing into Elasticsearch and searching it, beside the hand-made pipeline."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.hand_made import HandMade
from benchmarks.measuring import PEER_TABLES, command, records, sample_file, seconds, server
from newstables import TableIndex
from tests.support import new_alias

TIMED_ARTICLES, WARM_UP = 150, 50


def run(data: Path, scratch: Path) -> Iterator[str]:
    url, sample, our_name, their_name = server("es8"), sample_file(data, scratch), new_alias(), new_alias()
    command("model")
    ours = command("index", sample, "--engine", url, "--index", our_name)
    theirs = command(url, their_name, sample, module="benchmarks.hand_made")
    for name, done in (("newstables", ours), ("hand-made", theirs)):
        yield f"{name}: {PEER_TABLES / done.seconds:.0f} tables a second, {done.megabytes:.0f} MB"
    yield f"indexing: {theirs.seconds / ours.seconds:.1f}x"

    articles = records(data / "news/test.jsonl")[: WARM_UP + TIMED_ARTICLES]
    for name, search in (
        ("newstables", TableIndex(url, our_name).search),
        ("hand-made", HandMade(url, their_name).search),
    ):
        times = [1000 * seconds(partial(search, article)) for article in articles][WARM_UP:]
        yield "{}: an article in {:.0f} ms, p95 {:.0f} ms".format(name, *np.percentile(times, [50, 95]))
