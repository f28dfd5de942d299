"""The whole corpus: the first run, reruns, and the quality of each method on each engine."""

import gzip
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.measuring import CORPUS, command, corpus_lines, server
from newstables import TableIndex
from plugin_bridge.options import SearchOptions
from plugin_bridge.plain_query import PlainQueries
from rank_training.evaluation import Run, method_run, score_run
from rank_training.judgments import Judged, read_judged
from tests.support import http

ALIAS = "benchmark-corpus"


def figure(run: Run, judged: Sequence[Judged], measure: str) -> str:
    return f"{measure} {score_run(run, judged)[measure].mean():.3f}"


def whole_corpus(data: Path, location: str) -> TableIndex:
    index = TableIndex(location, ALIAS)
    if index.engine.current() is None:
        index.update(data / CORPUS)
    return index


def reruns(data: Path, scratch: Path) -> Iterator[str]:
    lines, source, options = corpus_lines(data), scratch / CORPUS, ["--engine", server("es8"), "--index", ALIAS]

    def index(content: list[bytes]) -> tuple[float, float]:
        source.write_bytes(gzip.compress(b"".join(content), 1, mtime=0))
        return command("index", source, *options)[1:3]

    def edited(line: bytes) -> bytes:
        return json.dumps(json.loads(line) | {"caption": "Revised"}).encode() + b"\n"

    first, megabytes = index(lines)
    yield f"first run: {first:.0f} s ({len(lines) / first:.0f} tables a second), {megabytes:.0f} MB"
    unchanged, _ = index(lines)
    changed, _ = index([line if number % 100 else edited(line) for number, line in enumerate(lines)])
    yield f"unchanged: {unchanged:.1f} s ({unchanged / first:.1%}); 1% changed: {changed:.1f} s ({changed / first:.1%})"
    index(lines)


def plain_run(index: TableIndex, url: str, judged: Sequence[Judged]) -> Run:
    queries = PlainQueries(index.searcher)
    replies = {
        item.article.id: http("POST", f"{url}/{ALIAS}/_search", queries.body(item.article, SearchOptions()))
        for item in judged
    }
    return {id_: [hit["_id"] for hit in reply.json()["hits"]["hits"]] for id_, reply in replies.items()}


def run(data: Path, scratch: Path) -> Iterator[str]:
    yield from reruns(data, scratch)
    news = [item for item in read_judged(data / "news/dev.jsonl", data / "news/dev.qrels") if item.grades]
    for name, location in {"es8": server("es8"), "os3": server("os3"), "embedded": str(scratch / "engine")}.items():
        index = whole_corpus(data, location)
        runs = {method: method_run(index.searcher, news, method) for method in ("hybrid", "rerank")}
        runs |= {} if name == "embedded" else {"plain _search": plain_run(index, location, news)}
        yield f"news dev (trained on), {name}: " + ", ".join(
            f"{method} {figure(found, news, 'nDCG@5')}" for method, found in runs.items()
        )

    keywords = TableIndex(scratch / "engine", "keywords")
    keywords.update(data / "keywords/tables.jsonl.gz")
    for searched, name, measure in ((index, "headlines/dev", "acc@5"), (keywords, "keywords/queries", "nDCG@20")):
        judged = read_judged(data / f"{name}.jsonl", data / f"{name}.qrels")
        methods = ("bm25", "dense", "hybrid", "rerank")
        yield f"{name}: " + ", ".join(
            f"{method} {figure(method_run(searched.searcher, judged, method), judged, measure)}" for method in methods
        )
