"""An adapter: the low-rank changes that fine-tuning made to a base model's weights. Merging it needs no torch."""

from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from news_corpus.errors import NewstablesError

DOWN, UP = ".down", ".up"


def merge_adapter(model: onnx.ModelProto, adapter_file: Path) -> None:
    stored = {tensor.name: tensor for tensor in model.graph.initializer}
    maker = {name: node for node in model.graph.node for name in node.output}
    # An export loses the names of weight matrices, but keeps those of the biases that are added after them.
    weights_of = {
        bias.removesuffix(".bias"): stored[maker[product].input[1]]
        for node in model.graph.node
        if node.op_type == "Add"
        for bias, product in (node.input, node.input[::-1])
        if bias in stored and product in maker and maker[product].op_type == "MatMul"
    }
    with np.load(adapter_file) as adapter:
        for layer in (name.removesuffix(DOWN) for name in adapter if name.endswith(DOWN)):
            if layer not in weights_of:
                raise NewstablesError(f"{adapter_file} is not an adapter of this model, which has no layer {layer}")
            change = adapter[layer + UP].astype(np.float32) @ adapter[layer + DOWN].astype(np.float32)
            tensor = weights_of[layer]
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor) + change.T, tensor.name))
