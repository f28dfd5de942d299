"""Indexing into Elasticsearch from a cold start, beside the hand-made pipeline and the same on fastembed."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure
from benchmarks.measuring import PEER_TABLES, command, sample_file, server
from tests.support import new_alias

PEERS = {"hand-made": [], "on fastembed": [256], "on fastembed, 128 tokens": [128]}
WARM_UP_TABLES = 2000


def run(data: Path, scratch: Path) -> Iterator[Figure]:
    url, sample = server("es8"), sample_file(data, scratch)
    command("index", sample_file(data, scratch, WARM_UP_TABLES), "--engine", url, "--index", new_alias())
    ours = command("index", sample, "--engine", url, "--index", new_alias(), module="benchmarks.clocked")
    yield Figure("Encoding's share of our CPU time", 100 * float(ours.output) / ours.cpu_seconds, "%")
    for peer, tokens in PEERS.items():
        theirs = command(url, new_alias(), "index", sample, *tokens, module="benchmarks.hand_made")
        yield Figure("Indexing", PEER_TABLES / ours.seconds, "tables a second", peer, PEER_TABLES / theirs.seconds)
        yield Figure("Its peak memory", ours.megabytes, "MB", peer, theirs.megabytes)
