"""Speed and quality, measured beside the pipelines that people would write by hand."""

import encoder_export  # noqa: F401  # Turns onnxruntime's telemetry off, for the peers too.
