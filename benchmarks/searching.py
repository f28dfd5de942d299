"""Searching the whole corpus in Elasticsearch with the rerank, beside the hand-made hybrid and LangChain's."""

import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from langchain_elasticsearch import DenseVectorStrategy, ElasticsearchStore
from langchain_huggingface import HuggingFaceEmbeddings

from benchmarks.corpus import ALIAS, stored_vectors, whole_corpus
from benchmarks.figures import Figure
from benchmarks.hand_made import MODEL, HandMade, article_text, sentence_transformers_encoder
from benchmarks.measuring import (
    Record,
    command,
    corpus_lines,
    in_turns,
    milliseconds_each,
    poster,
    records,
    seconds,
    server,
    write_records,
)
from newstables import TableIndex
from tests.support import http, serving

PEER_INDEX = "benchmark-hand-made"
CLIENTS, TURN = 8, 55
# The peers send every word, and Elasticsearch refuses the longest articles for their number of clauses.
LONGEST_FOR_PEERS = 20_000


def hand_made(data: Path, url: str, ours: TableIndex) -> HandMade:
    """Its index is given our vectors, which spares half an hour and does not change its speed."""
    if http("HEAD", f"{url}/{PEER_INDEX}").status != 200:
        tables, vectors = list(map(json.loads, corpus_lines(data))), stored_vectors(ours)
        HandMade(url, PEER_INDEX, lambda _: [vectors[table["id"]] for table in tables]).index(tables)
    return HandMade(url, PEER_INDEX, sentence_transformers_encoder())


def langchain(peer: HandMade) -> Callable[[Record], object]:
    store = ElasticsearchStore(
        PEER_INDEX,
        client=peer.client,
        embedding=HuggingFaceEmbeddings(model_name=MODEL),
        strategy=DenseVectorStrategy(hybrid=True, rrf=False),  # RRF needs a paid licence.
    )
    return lambda article: store.similarity_search(article_text(article), k=10, fetch_k=100)


def one_at_a_time(searches: dict[str, Callable], warm_up: list[Record], articles: list[Record]) -> Iterator[Figure]:
    timers = {name: partial(milliseconds_each, search) for name, search in searches.items()}
    in_turns(timers, warm_up, TURN)
    times = {name: np.concatenate(parts) for name, parts in in_turns(timers, articles, TURN).items()}
    ours = times.pop("newstables")
    for share in (50, 95):
        for name, theirs in times.items():
            yield Figure(f"One article, p{share}", np.percentile(ours, share), "ms", name, np.percentile(theirs, share))


def many_at_once(url: str, peer: HandMade, warm_up: list[Record], articles: list[Record]) -> Iterator[Figure]:
    index = TableIndex(url, ALIAS)  # A new one, whose caches have not seen the articles.
    with serving("--engine", url, "--index", ALIAS) as (service, _), ThreadPoolExecutor(CLIENTS) as clients:
        post = poster(f"{service}/search", CLIENTS)
        batches = {
            "A batch": lambda part: list(index.search_many(part)),
            "The service, 8 clients": lambda part: list(clients.map(post, part)),
            "hand-made": peer.search_many,
            "hand-made, 8 threads": lambda part: list(clients.map(peer.search, part)),
        }
        timers = {name: lambda part, batch=batch: seconds(partial(batch, part)) for name, batch in batches.items()}
        in_turns(timers, warm_up[:TURN], TURN)
        rates = {name: len(articles) / sum(times) for name, times in in_turns(timers, articles, TURN).items()}
    for what in ("A batch", "The service, 8 clients"):
        for name in ("hand-made", "hand-made, 8 threads"):
            yield Figure(what, rates[what], "articles a second", name, rates[name])


def from_cold(url: str, article: Path) -> Iterator[Figure]:
    ours = median(command("search", article, "--engine", url, "--index", ALIAS).seconds for _ in range(5))
    theirs = median(
        command(url, PEER_INDEX, "search", article, module="benchmarks.hand_made").seconds for _ in range(5)
    )
    yield Figure("A cold search", ours, "s", "hand-made", theirs)
    yield Figure("`--help`", median(command("--help").seconds for _ in range(9)), "s")


def run(data: Path, scratch: Path) -> Iterator[Figure]:
    url = server("es8")
    index = whole_corpus(data, url)
    peer = hand_made(data, url, index)
    warm_up, articles = (
        [article for article in records(data / f"news/{name}.jsonl") if len(article["text"]) <= LONGEST_FOR_PEERS]
        for name in ("dev", "test")
    )
    searches = {"newstables": index.search, "hand-made": peer.search, "LangChain": langchain(peer)}
    yield from one_at_a_time(searches, warm_up[: 2 * TURN], articles)
    yield from many_at_once(url, peer, warm_up, articles)
    yield from from_cold(url, write_records(scratch / "article.jsonl", articles[:1]))
