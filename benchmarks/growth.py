"""Time and memory at 30,000 and 300,000 tables: copies of the corpus, with cached and perturbed vectors.

python -m benchmarks.growth ARGUMENTS is `newstables ARGUMENTS`, with the model's forward pass replaced by that cache.
"""

import zlib
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from benchmarks.measuring import command, corpus_lines, server
from encoder_export.encoder import Graph, Vectors
from newstables.cli import main
from tests.support import new_alias

CACHED_VECTORS = 1000
NOISE = 0.02


def run(data: Path, scratch: Path) -> Iterator[str]:
    lines = corpus_lines(data)
    for count in (30_000, 300_000):
        source = scratch / "copies.jsonl"
        with source.open("wb") as file:
            for number, line in enumerate(islice(cycle(lines), count)):
                copy = b"%d " % (number // len(lines))
                file.write(line.replace(b'"id":"', b'"id":"' + copy, 1).replace(b'"title":"', b'"title":"' + copy, 1))
        done = command("index", source, "--engine", server("es8"), "--index", new_alias(), module=__name__)
        yield f"{count:,} tables: {1000 * done.seconds / count:.2f} ms a table, {done.megabytes:.0f} MB"


if __name__ == "__main__":
    forward, cached = Graph.__call__, list[Vectors]()
    noise = np.random.default_rng(0).normal(0, NOISE, (9973, 384)).astype(np.float32)

    def from_cache(graph: Graph, tokens: Sequence[int]) -> Vectors:
        if len(cached) < CACHED_VECTORS:
            cached.append(forward(graph, tokens))
            return cached[-1]
        key = zlib.crc32(str(tokens).encode())
        vector = cached[key % CACHED_VECTORS] + noise[key % len(noise)]
        return vector / np.linalg.norm(vector)

    Graph.__call__ = from_cache
    main()
