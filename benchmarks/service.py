"""Eight clients on the whole corpus, in OpenSearch, for five minutes, across an alias swap."""

import re
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path

import urllib3

from benchmarks.corpus import ALIAS, whole_corpus
from benchmarks.figures import Figure
from benchmarks.measuring import command, records, server
from tests.support import http, serving

CLIENTS, MINUTES = 8, 5


def run(data: Path, scratch: Path) -> Iterator[Figure]:
    index, path = whole_corpus(data, server("os3")), data / "news/test.jsonl"
    options, articles = ["--engine", server("os3"), "--index", ALIAS], records(path)

    def command_line_hits() -> dict[str, list[str]]:
        hits: dict[str, list[str]] = {}
        for article, _, table, *_ in map(str.split, command("search", path, "--trec", *options).output.splitlines()):
            hits.setdefault(article, []).append(table)
        return hits

    # Two generations; a rollback then moves the alias from one to the other while the clients run.
    older = command_line_hits()
    command("index", index.status().sources[0].path, "--rebuild", *options)
    newer = command_line_hits()

    with serving(*options) as (url, _), ThreadPoolExecutor(CLIENTS) as pool:
        end = time.monotonic() + 60 * MINUTES

        def client(number: int) -> Counter[str]:
            outcomes, connection = Counter[str](), urllib3.PoolManager(retries=False)
            for article in cycle(articles[number::CLIENTS]):
                if time.monotonic() > end:
                    break
                reply = connection.request("POST", f"{url}/search", json=article)
                hits = [hit["id"] for hit in reply.json().get("hits", [])]
                is_same = hits in (older[article["id"]], newer[article["id"]])
                outcomes[f"{reply.status}, {'the same hits' if is_same else 'other hits'}"] += 1
            return outcomes

        clients, memory = pool.map(client, range(CLIENTS)), []
        for minute in range(MINUTES):
            time.sleep(max(0, end - 60 * (MINUTES - minute - 1) - time.monotonic()))
            memory.append(
                float(
                    re.findall(r"\nprocess_resident_memory_bytes (\S+)", http("GET", f"{url}/metrics").data.decode())[0]
                )
            )
            if minute == 1:
                index.rollback()
        outcomes = sum(clients, Counter[str]())
    index.release()
    yield Figure("Five minutes across a swap", list(outcomes.values()), " / ".join(outcomes))
    yield Figure("The service's memory", [size / 2**20 for size in memory], "MB after each minute; it swaps after two")
