# Build from the repository's root: docker build -f docker/Dockerfile -t newstables .
FROM python:3.11-slim AS build
COPY . /source
WORKDIR /source
RUN python -m venv /opt/newstables
RUN /opt/newstables/bin/pip install --no-cache-dir --constraint constraints.txt ".[serve]"
# The encoder is prepared now, so that a container never needs the hub.
RUN NEWSTABLES_CACHE=/opt/cache /opt/newstables/bin/newstables model

FROM python:3.11-slim
RUN useradd --create-home --uid 10001 newstables
COPY --from=build /opt/newstables /opt/newstables
COPY --from=build --chown=newstables /opt/cache /opt/cache
ENV PATH=/opt/newstables/bin:$PATH NEWSTABLES_CACHE=/opt/cache HF_HUB_OFFLINE=1
USER newstables
WORKDIR /home/newstables
EXPOSE 8000
ENTRYPOINT ["newstables"]
CMD ["serve", "--host", "0.0.0.0"]
