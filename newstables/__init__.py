"""Given a news article, find the tables that give the story context."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from indexer.options import Report
    from news_corpus.article import Article
    from news_corpus.article_reader import read_articles
    from news_corpus.errors import InputError, NewstablesError
    from news_corpus.reading import ReadOptions
    from news_corpus.table import Table
    from news_corpus.table_reader import read_tables
    from newstables.api import TableIndex
    from newstables.entities import EntityRanker
    from plugin_bridge.engines.access import Access
    from plugin_bridge.engines.protocol import IndexBusyError
    from plugin_bridge.hits import Hit
    from plugin_bridge.options import Filters
    from plugin_bridge.parts import Shelf

# Imported on first use, so that `newstables --help` loads none of them.
_MODULES = {
    "Access": "plugin_bridge.engines.access",
    "Article": "news_corpus.article",
    "EntityRanker": "newstables.entities",
    "Filters": "plugin_bridge.options",
    "Hit": "plugin_bridge.hits",
    "IndexBusyError": "plugin_bridge.engines.protocol",
    "InputError": "news_corpus.errors",
    "NewstablesError": "news_corpus.errors",
    "ReadOptions": "news_corpus.reading",
    "Report": "indexer.options",
    "Shelf": "plugin_bridge.parts",
    "Table": "news_corpus.table",
    "TableIndex": "newstables.api",
    "read_articles": "news_corpus.article_reader",
    "read_tables": "news_corpus.table_reader",
}

__all__ = [
    "Access",
    "Article",
    "EntityRanker",
    "Filters",
    "Hit",
    "IndexBusyError",
    "InputError",
    "NewstablesError",
    "ReadOptions",
    "Report",
    "Shelf",
    "Table",
    "TableIndex",
    "read_articles",
    "read_tables",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'newstables' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
