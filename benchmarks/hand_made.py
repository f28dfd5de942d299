"""The pipeline that a user would write by hand: python -m benchmarks.hand_made URL INDEX TABLES."""

import json
import sys
from pathlib import Path
from typing import Any

from elasticsearch import Elasticsearch, helpers
from sentence_transformers import SentenceTransformer

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def table_text(table: dict[str, Any]) -> str:
    cells = (cell if isinstance(cell, str) else cell["text"] for row in table["rows"] for cell in row)
    return " ".join([table["title"], table.get("content", ""), *table.get("header", []), *cells])


class HandMade:
    def __init__(self, url: str, name: str) -> None:
        self.client, self.name, self.model = Elasticsearch(url, request_timeout=120), name, SentenceTransformer(MODEL)

    def index(self, tables: list[dict[str, Any]]) -> None:
        fields = {"text": {"type": "text"}, "vector": {"type": "dense_vector", "dims": 384, "similarity": "cosine"}}
        self.client.indices.create(index=self.name, mappings={"properties": fields})
        texts = list(map(table_text, tables))
        documents = (
            {"_index": self.name, "_id": table["id"], "title": table["title"], "text": text, "vector": vector.tolist()}
            for table, text, vector in zip(tables, texts, self.model.encode(texts), strict=True)
        )
        helpers.bulk(self.client, documents)
        self.client.indices.refresh(index=self.name)

    def search(self, article: dict[str, Any]) -> list[str]:
        text = f"{article['title']} {article['text']}"
        knn = {"field": "vector", "query_vector": self.model.encode(text).tolist(), "k": 10, "num_candidates": 100}
        reply = self.client.search(
            index=self.name, query={"match": {"text": text}}, knn=knn, source_excludes=["vector"]
        )
        return [hit["_id"] for hit in reply["hits"]["hits"]]


if __name__ == "__main__":
    HandMade(*sys.argv[1:3]).index(list(map(json.loads, Path(sys.argv[3]).read_bytes().splitlines())))
