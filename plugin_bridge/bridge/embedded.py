"""The `article` query on the embedded engine, which has no query language of its own."""

import time
from collections.abc import Mapping

import msgspec

from news_corpus.article_reader import as_article
from plugin_bridge.bridge.requests import WINDOW, Refusal, window_range
from plugin_bridge.engines.bodies import Json
from plugin_bridge.options import SearchOptions
from plugin_bridge.ranking import falling_scores
from plugin_bridge.searcher import GenerationSearcher


def embedded_reply(searcher: GenerationSearcher, body: Json, parameters: Mapping[str, str]) -> Json:
    started, query, fields = time.monotonic(), body.get("query"), body.get("_source", True)
    is_plain = isinstance(query, dict) and query.keys() == {"article"} and isinstance(fields, bool | list)
    if not is_plain or body.keys() - {"query", "size", "from", "_source"} or parameters.keys() - {"size", "from"}:
        raise Refusal("the embedded engine answers an [article] query, with [size], [from] and a list in [_source]")
    wanted, options = window_range(body, parameters), SearchOptions(k=WINDOW)
    reading = searcher.read(as_article(body["query"]["article"]), options)
    ranked = searcher.rank(reading, options)
    scores = dict(
        zip((card.id for card, _, _ in ranked), falling_scores([item.relevance for item in ranked]), strict=True)
    )
    hits = []
    for hit in searcher.hits(reading, ranked[wanted]):
        source = {
            name: getattr(hit, name) for name in ("id", "title", "url", "section", "caption", "row_count", "table")
        }
        chosen = {name: value for name, value in source.items() if fields is True or name in (fields or [])}
        found = {"_index": searcher.generation.name, "_id": hit.id, "_score": scores[hit.id]}
        hits.append(found | ({"_source": msgspec.to_builtins(chosen)} if fields else {}))
    return {
        "took": round(1000 * (time.monotonic() - started)),
        "timed_out": False,
        "_shards": {"total": 1, "successful": 1, "skipped": 0, "failed": 0},
        "hits": {
            "total": {"value": len(ranked), "relation": "eq"},
            "max_score": max(scores.values(), default=None),
            "hits": hits,
        },
    }
