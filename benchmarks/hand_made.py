"""The pipeline that a user would write by hand, and the same on fastembed.

python -m benchmarks.hand_made URL INDEX index TABLES [TOKENS, to run on fastembed]
python -m benchmarks.hand_made URL INDEX search ARTICLES
"""

import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from elasticsearch import Elasticsearch, helpers

Record = dict[str, Any]
Encode = Callable[[list[str]], Iterable[Any]]

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
ONNX_MODEL = "Xenova/all-MiniLM-L6-v2"
FASTEMBED_BATCH = 32  # As in sentence-transformers.


def table_text(table: Record) -> str:
    cells = (cell if isinstance(cell, str) else cell["text"] for row in table["rows"] for cell in row)
    return " ".join([table["title"], table.get("content", ""), *table.get("header", []), *cells])


def article_text(article: Record) -> str:
    return f"{article['title']} {article.get('text', '')}"


def sentence_transformers_encoder() -> Encode:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(MODEL).encode


def fastembed_encoder(tokens: int) -> Encode:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType
    from huggingface_hub import snapshot_download

    folder = snapshot_download(ONNX_MODEL, allow_patterns=["*.json", "onnx/model.onnx"])
    TextEmbedding.add_custom_model(ONNX_MODEL, PoolingType.MEAN, True, ModelSource(hf=ONNX_MODEL), 384)
    model = TextEmbedding(ONNX_MODEL, specific_model_path=folder)
    model.model.tokenizer.enable_truncation(tokens)
    return lambda texts: model.embed(texts, FASTEMBED_BATCH)


class HandMade:
    def __init__(self, url: str, name: str, encode: Encode) -> None:
        self.client, self.name, self.encode = Elasticsearch(url, request_timeout=120), name, encode

    def index(self, tables: list[Record]) -> None:
        fields = {"text": {"type": "text"}, "vector": {"type": "dense_vector", "dims": 384, "similarity": "cosine"}}
        self.client.indices.create(index=self.name, mappings={"properties": fields})
        texts = list(map(table_text, tables))
        documents = (
            {"_index": self.name, "_id": table["id"], "title": table["title"], "text": text, "vector": vector.tolist()}
            for table, text, vector in zip(tables, texts, self.encode(texts), strict=True)
        )
        helpers.bulk(self.client, documents)
        self.client.indices.refresh(index=self.name)

    def search_many(self, articles: list[Record]) -> list[list[str]]:
        """Encodes in batches, as sentence-transformers is meant to be used."""
        texts = list(map(article_text, articles))
        return list(map(self._ask, texts, self.encode(texts)))

    def search(self, article: Record) -> list[str]:
        return self.search_many([article])[0]

    def _ask(self, text: str, vector: Any) -> list[str]:
        knn = {"field": "vector", "query_vector": vector.tolist(), "k": 10, "num_candidates": 100}
        reply = self.client.search(
            index=self.name, query={"match": {"text": text}}, knn=knn, source_excludes=["vector"]
        )
        return [hit["_id"] for hit in reply["hits"]["hits"]]


if __name__ == "__main__":
    url, name, job, path, *tokens = sys.argv[1:]
    pipeline = HandMade(url, name, fastembed_encoder(int(tokens[0])) if tokens else sentence_transformers_encoder())
    records = list(map(json.loads, Path(path).read_bytes().splitlines()))
    print(pipeline.index(records) if job == "index" else pipeline.search_many(records))
