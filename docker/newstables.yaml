# The two services that both Compose files extend. Each file adds the engine, as the service `engine`.
x-newstables: &newstables
  image: newstables
  build:
    context: ..
    dockerfile: docker/Dockerfile
  init: true
  restart: unless-stopped

services:
  service:
    <<: *newstables
    environment:
      NEWSTABLES_ENGINE: http://engine:9200
      NEWSTABLES_TOKEN: ${NEWSTABLES_TOKEN:?set NEWSTABLES_TOKEN to a secret of your choice}
      NEWSTABLES_SAVE: "true"
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health')"]
      interval: 30s
      start_period: 10m

  indexer:
    <<: *newstables
    environment:
      NEWSTABLES_ENGINE: http://engine:9200
    entrypoint: [sh, -c]
    command: ["while true; do newstables index /tables; sleep ${INDEX_EVERY_SECONDS:-86400}; done"]
    volumes:
      - ${TABLES:-../demo}:/tables:ro
    healthcheck:
      test: [CMD, newstables, status, --max-age, "${MAX_AGE:-26h}"]
      interval: 5m
      start_period: 1h
