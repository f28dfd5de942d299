"""The dual encoder: its input sequence, training, ONNX export, and running the export."""
