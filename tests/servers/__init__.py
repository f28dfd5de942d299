"""Real Elasticsearch and OpenSearch servers on loopback, without Docker."""
