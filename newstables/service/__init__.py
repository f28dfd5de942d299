"""The HTTP service and its page."""

from news_corpus.extras import require_extra

require_extra("serve", "fastapi", "uvicorn", "prometheus_client")
