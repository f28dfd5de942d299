"""Running an exported encoder, with onnxruntime and tokenizers alone."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from encoder_export.model_folder import GRAPH_FILE, TOKENIZER_FILE, Probe, read_manifest
from encoder_export.sequence import Segments, SequenceBuilder, Side
from news_corpus.errors import NewstablesError
from news_corpus.streams import threaded_map, usable_cores

Vectors = NDArray[np.float32]

# Sound int8 stays above 0.97 on the probes; saturated arithmetic or other weights fall well below.
LEAST_PROBE_COSINE = 0.95
GPUS = ("CUDAExecutionProvider", "ROCMExecutionProvider")


def _for_gpu(path: Path) -> bytes:
    from encoder_export.dequantising import dequantised

    return dequantised(path)


class Graph:
    """An ONNX graph from one sequence of token ids to one unit vector.

    Sequences are never batched: int8 scales are set per call, so batch mates would change a text's vector.
    """

    def __init__(self, path: Path, threads: int = 1) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
        # Threads that spin while they wait would take the cores from other searches, and from the engine.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 4
        providers = [name for name in onnxruntime.get_available_providers() if name in (*GPUS, "CPUExecutionProvider")]
        try:
            # The fused skip-and-normalise kernel is several times slower on CPUs than the two apart.
            self._session = onnxruntime.InferenceSession(
                _for_gpu(path) if providers[0] in GPUS else str(path),
                options,
                providers,
                disabled_optimizers=["SkipLayerNormFusion"],
            )
        except Exception as error:  # onnxruntime's errors share no base class.
            raise NewstablesError(f"{path} cannot be loaded: {error}") from None

    def __call__(self, tokens: Sequence[int]) -> Vectors:
        vector: Vectors = self._session.run(None, {"input_ids": np.array([tokens], np.int64)})[0][0]
        return vector

    def cosines(self, probes: Iterable[Probe]) -> Vectors:
        return np.array([self(probe.tokens) @ probe.vector for probe in probes], np.float32)


class Encoder:
    """One model for tables and articles. Safe to share between threads.

    `threads` work on one text. More shorten the wait for an article, and do not change its vector.
    """

    def __init__(self, folder: Path, threads: int = 1) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder)
        self._sequences = SequenceBuilder(folder / TOKENIZER_FILE)
        self.run = Graph(folder / GRAPH_FILE, threads)
        worst = self.run.cosines(self.manifest.probes).min()
        if not worst >= LEAST_PROBE_COSINE:
            raise NewstablesError(
                f"the encoder in {folder} does not give its stored probe vectors (cosine {worst:.3f}): its files are "
                "damaged, or this CPU computes int8 wrongly and needs a model made with --precision fp32"
            )

    def tokens(self, segments: Segments, side: Side) -> list[int]:
        return self._sequences.build(segments, self.manifest.recipe.layout(side))

    def encode_one(self, segments: Segments, side: Side) -> Vectors:
        return self.run(self.tokens(segments, side))

    def encode(self, texts: Iterable[Segments], side: Side) -> Vectors:
        """A row for each text, computed on all cores."""
        vectors = threaded_map(partial(self.encode_one, side=side), texts, usable_cores())
        return np.fromiter(vectors, np.dtype((np.float32, self.manifest.dimensions)))
