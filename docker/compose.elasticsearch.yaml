# Elasticsearch with Kibana, the service and the scheduled indexer.
# Security is off and every port is on loopback: this is for one machine, not for a shared network.
name: newstables-elasticsearch

services:
  engine:
    image: elasticsearch:8.19.21
    environment:
      discovery.type: single-node
      xpack.security.enabled: "false"
      ES_JAVA_OPTS: -Xms1g -Xmx1g
    ports:
      - 127.0.0.1:9200:9200
    volumes:
      - engine-data:/usr/share/elasticsearch/data
    healthcheck:
      test: [CMD, curl, -fs, "http://localhost:9200/_cluster/health?wait_for_status=yellow"]
      interval: 10s
      start_period: 2m

  kibana:
    image: kibana:8.19.21
    environment:
      ELASTICSEARCH_HOSTS: http://engine:9200
    ports:
      - 127.0.0.1:5601:5601
    depends_on: &after-engine
      engine:
        condition: service_healthy
    healthcheck:
      test: [CMD, curl, -fs, "http://localhost:5601/api/status"]
      interval: 10s
      start_period: 3m

  service:
    extends: {file: newstables.yaml, service: service}
    depends_on: *after-engine

  indexer:
    extends: {file: newstables.yaml, service: indexer}
    depends_on: *after-engine

volumes:
  engine-data:
