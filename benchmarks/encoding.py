"""Encoding the same tokens as sentence-transformers and as batched fp32 ONNX."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnxruntime
from sentence_transformers import SentenceTransformer

from benchmarks.hand_made import MODEL, table_text
from benchmarks.measuring import records, sample_file, seconds
from encoder_export.default_model import DEFAULT_RECIPE, base_file, default_model
from encoder_export.encoder import Encoder
from encoder_export.sequence import Segments
from news_corpus.streams import chunks, usable_cores

TOKENS = 96
COMPARED_VECTORS = 500


def run(data: Path, scratch: Path) -> Iterator[str]:
    texts = [" ".join(table_text(table).split()[:TOKENS]) for table in records(sample_file(data, scratch))]
    segments = [Segments("", "", text) for text in texts]
    encoder, peer = Encoder(default_model()), SentenceTransformer(MODEL)
    peer.max_seq_length = TOKENS
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = usable_cores()
    session = onnxruntime.InferenceSession(str(base_file("onnx/model.onnx")), options)

    def batched_onnx() -> None:
        for batch in chunks(sorted(texts, key=len), 32):
            session.run(
                None, dict(peer.tokenizer(batch, padding=True, truncation=True, max_length=TOKENS, return_tensors="np"))
            )

    ours = seconds(lambda: encoder.encode(segments, "table"))
    yield f"newstables: {len(texts) / ours:.0f} tables a second, at {TOKENS} tokens"
    for name, work in {"sentence-transformers": lambda: peer.encode(texts), "batched fp32 ONNX": batched_onnx}.items():
        theirs = seconds(work)
        yield f"{name}: {len(texts) / theirs:.0f} tables a second ({theirs / ours:.1f}x)"
    exact = Encoder(default_model(DEFAULT_RECIPE.varied(None, None, "fp32")))
    vectors = [model.encode(segments[:COMPARED_VECTORS], "table") for model in (encoder, exact)]
    cosines = np.multiply(*vectors).sum(axis=1)
    yield f"cosine to fp32: mean {cosines.mean():.4f}, lowest {cosines.min():.4f}"
