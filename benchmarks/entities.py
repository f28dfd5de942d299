"""Building knowledge bases of two sizes, opening one, and linking articles of three lengths."""

import bz2
import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measuring import command, records, seconds
from entity_salience.knowledge_base import KnowledgeBase
from newstables import EntityRanker


def copies(dumps: Path, count: int, target: Path) -> Path:
    """The dumps, as many times over, each copy with entities and names of its own."""
    target.mkdir()
    for path in dumps.iterdir():
        text = bz2.decompress(path.read_bytes())
        with (target / path.stem).open("wb") as file:
            for copy in range(count):
                prefix = b"Copy%d" % copy if copy else b""
                file.write(text.replace(b"/resource/", b"/resource/" + prefix).replace(b'Text> "', b'Text> "' + prefix))
    return target


def run(data: Path, scratch: Path) -> Iterator[str]:
    for count in (1, 10):
        folder = scratch / f"kb-{count}"
        built = command(
            "kb", "build", copies(data / "knowledge-base", count, scratch / f"dumps-{count}"), "--out", folder
        )
        size = sum(path.stat().st_size for path in folder.iterdir()) / 2**20
        opening = 1000 * seconds(partial(KnowledgeBase, folder))
        yield f"{count}x: {built.output.strip()}; {built.cpu_seconds:.0f} CPU s, {built.megabytes:.0f} MB of memory"
        yield f"{count}x: {size:.0f} MB on disk, opens in {opening:.0f} ms"
    yield from linking(data, scratch / "kb-1")


def linking(data: Path, knowledge: Path) -> Iterator[str]:
    ranker, articles = EntityRanker(knowledge), records(data / "news/test.jsonl")
    median = statistics.median(seconds(partial(ranker.rank, article)) for article in articles)
    yield f"a median article: {1000 * median:.1f} ms"
    text = "\n".join(article["text"] for article in articles)
    for length in (6_000, 60_000, 600_000):
        yield f"{length:,} characters: {1000 * seconds(partial(ranker.rank, {'text': text[:length]})):.0f} ms"
