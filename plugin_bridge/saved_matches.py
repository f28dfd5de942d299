"""Article-to-table matches in a second index, for Kibana."""

import time
from datetime import UTC, datetime

from news_corpus.article import Article
from news_corpus.errors import NewstablesError
from news_corpus.reading import digest_of
from plugin_bridge.engines import bodies
from plugin_bridge.engines.bulk import delete_action, send_bulk
from plugin_bridge.engines.protocol import Engine
from plugin_bridge.engines.server import PAGE_SIZE, require_server
from plugin_bridge.hits import Answer
from plugin_bridge.options import GOOD_ENOUGH

SAVED_HITS = SAVED_ENTITIES = 10
EXPIRY_CHECK_SECONDS = 3600


class SavedMatches:
    """A story has a document for each good table, or one that says it has none. Saving it again replaces them."""

    def __init__(self, engine: Engine, keep_days: int) -> None:
        server = require_server(engine, "--save")
        self._connection, self._index, self._keep_days = server.connection, f"{engine.alias}.matches", keep_days
        self._server = server
        self._next_check = 0.0

    def save(self, article: Article, answer: Answer) -> None:
        if time.monotonic() >= self._next_check:
            self._server.ensure_index(self._index, bodies.index_body("matches"))
            self._remove_expired()
            self._next_check = time.monotonic() + EXPIRY_CHECK_SECONDS
        # An article's id may be no more than its line number, so it cannot name the story.
        story = digest_of((article.url or f"{article.title}\n{article.text}").encode())
        shared = {
            "saved": datetime.now(UTC),
            "story": story,
            "article_id": article.id,
            "article_url": article.url or None,
            "published": article.published,
            "headline": article.title or None,
            "entities": [salient.entity.name for salient in answer.entities[:SAVED_ENTITIES]],
        }
        matches = [
            {
                "matched": True,
                "relevance": hit.relevance,
                "table_id": hit.id,
                "table_title": hit.title,
                "table_url": hit.url or None,
                "shared_entities": [entity.name for entity in hit.entities[:SAVED_ENTITIES]],
            }
            for hit in answer.hits
            if hit.relevance >= GOOD_ENOUGH
        ] or [{"matched": False}]
        actions = []
        for rank in range(1, SAVED_HITS + 1):
            target = {"_id": f"{story}-{rank}"}
            lines = (
                [{"index": target}, shared | matches[rank - 1] | {"rank": rank}]
                if rank <= len(matches)
                else [{"delete": target}]
            )
            actions.append((target["_id"], bodies.ndjson(lines)))
        if rejections := send_bulk(self._connection, self._index, actions):
            raise NewstablesError(f"the matches of article {article.id!r} were not saved: {rejections[0].cause}")

    def refresh(self) -> None:
        self._connection.request("POST", f"/{self._index}/_refresh", allowed=[404])

    def _remove_expired(self) -> None:
        expired = {
            "query": {"range": {"saved": {"lt": f"now-{self._keep_days}d"}}},
            "size": PAGE_SIZE,
            "_source": False,
        }
        while hits := self._connection.request("POST", f"/{self._index}/_search", expired)["hits"]["hits"]:
            send_bulk(self._connection, self._index, [delete_action(hit["_id"]) for hit in hits])
            self.refresh()
