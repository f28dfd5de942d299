"""Speed and quality, measured beside the pipelines that people would write by hand."""
