"""The routes that look like the engine's own."""

from collections.abc import Callable, Mapping

from fastapi import APIRouter, HTTPException, Request, Response

from news_corpus.errors import NewstablesError
from newstables.service.access import Gate
from newstables.service.backend import Backend, json_response
from plugin_bridge.bridge import Bridge
from plugin_bridge.bridge.requests import error_reply
from plugin_bridge.engines.clients import Reply

# Elasticsearch's clients refuse a server without it.
PRODUCT = {"X-Elastic-Product": "Elasticsearch"}
ERROR_KINDS = {401: "security_exception", 404: "index_not_found_exception", 429: "es_rejected_execution_exception"}

Action = Callable[[Bridge, bytes, Mapping[str, str], str | None], Reply]


def bridge_routes(backend: Backend, gate: Gate, alias: str, has_server: bool) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    async def answer(request: Request, action: Action) -> Response:
        def job(body: bytes) -> Reply:
            return action(
                Bridge(backend.index.searcher), body, request.query_params, request.headers.get("authorization")
            )

        try:
            if not has_server:  # A folder has no credentials for a caller to bring.
                await gate.with_token(request)
            if (name := request.path_params.get("name", alias)) != alias:
                raise HTTPException(404, f"no such index [{name}]")
            status, reply = await backend.work(request, job)
        except HTTPException as error:
            kind = ERROR_KINDS.get(error.status_code, "illegal_argument_exception")
            status, reply = error_reply(error.status_code, kind, error.detail)
        except NewstablesError:  # Its message may name the engine's address, which callers need not know.
            status, reply = error_reply(503, "unavailable_shards_exception", "the engine is unavailable")
        return json_response(reply, status, PRODUCT)

    @router.api_route("/{name}/_search", methods=["GET", "POST"])
    async def search(request: Request) -> Response:
        return await answer(request, Bridge.search)

    @router.api_route("/_msearch", methods=["GET", "POST"])
    @router.api_route("/{name}/_msearch", methods=["GET", "POST"])
    async def multi_search(request: Request) -> Response:
        return await answer(request, Bridge.multi_search)

    return router
