"""The models that a generation was built with, loaded. Each is fetched when it is first needed."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from encoder_export.encoder import Encoder
from entity_salience.knowledge_base import KnowledgeBase
from entity_salience.ranker import EntityModels
from plugin_bridge.reranker import Reranker, read_reranker
from plugin_bridge.term_statistics import TermStatistics

Model = TypeVar("Model")


class Bundle:
    def __init__(self, folder_of: Callable[[str], Path], encoder_threads: int = 1) -> None:
        self.folder_of, self._encoder_threads = folder_of, encoder_threads
        self._loaded: dict[str, Any] = {}
        self._loading = threading.RLock()

    def _load(self, part: str, load: Callable[[Path], Model]) -> Model:
        with self._loading:
            if part not in self._loaded:
                self._loaded[part] = load(self.folder_of(part))
        model: Model = self._loaded[part]
        return model

    @property
    def encoder(self) -> Encoder:
        return self._load("encoder", lambda folder: Encoder(folder, self._encoder_threads))

    @property
    def statistics(self) -> TermStatistics:
        return self._load("terms", TermStatistics)

    @property
    def knowledge(self) -> KnowledgeBase:
        return self._load("knowledge", KnowledgeBase)

    @property
    def entity_models(self) -> EntityModels:
        return self._load("salience", EntityModels.load)

    @property
    def reranker(self) -> Reranker:
        return self._load("ranker", read_reranker)
