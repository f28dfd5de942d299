"""An article as one bundle sees it: its terms, its entities and its vector."""

from typing import NamedTuple

from encoder_export.graph import Vectors
from encoder_export.sequence import Segments
from entity_salience.names import base_name
from entity_salience.ranker import Salient, rank_entities
from news_corpus.article import Article
from plugin_bridge.bundle import Bundle
from plugin_bridge.options import Method
from plugin_bridge.query import ArticleTerms, article_terms

ENCODED_ENTITIES = 40


class Reading(NamedTuple):
    article: Article
    terms: ArticleTerms
    entities: list[Salient]
    vector: Vectors | None


def article_segments(article: Article, entities: list[Salient]) -> Segments:
    typed = [entity for entity, _, _ in entities[:ENCODED_ENTITIES] if entity.hypernym]
    hypernyms = ", ".join(f"{base_name(entity.name)}, {entity.hypernym}" for entity in typed)
    return Segments(article.title, hypernyms, article.text)


def read_article(article: Article, bundle: Bundle, method: Method) -> Reading:
    entities = rank_entities(article, bundle.knowledge, bundle.entity_models)
    vector = None
    if method not in ("bm25", "tfidf"):
        vector = bundle.encoder.encode_one(article_segments(article, entities), "article")
    return Reading(article, article_terms(article, bundle.statistics), entities, vector)
