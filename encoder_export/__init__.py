"""The dual encoder: its input sequence, training, ONNX export, and running the export."""

import os

# By default onnxruntime reports to Microsoft. Only this variable, set before its import, stops that entirely.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
