"""What the service's routes share: the index, opened when the engine first answers, and a bounded queue for work."""

import asyncio
import threading
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import msgspec
from fastapi import HTTPException, Request, Response

from news_corpus.streams import usable_cores
from newstables.api import TableIndex
from plugin_bridge.saved_matches import SavedMatches

Result = TypeVar("Result")

MOST_BODY_BYTES = 8 * 2**20


class Backend:
    def __init__(self, open_index: Callable[[], TableIndex], keep_days: int | None, max_waiting: int) -> None:
        self._open_index, self._keep_days = open_index, keep_days
        self._index: TableIndex | None = None
        self.saved: SavedMatches | None = None
        self._opening = threading.Lock()
        workers = usable_cores() + 1
        self._pool, self._places = ThreadPoolExecutor(workers), workers + max_waiting
        self.in_hand = 0

    @property
    def index(self) -> TableIndex:
        with self._opening:
            if self._index is None:
                index = self._open_index()
                self.saved = SavedMatches(index.engine, self._keep_days) if self._keep_days else None
                self._index = index
            return self._index

    async def work(self, request: Request, job: Callable[[bytes], Result]) -> Result:
        """Run a job on the request's body, in its turn."""
        body = await _read_body(request)
        if self.in_hand >= self._places:
            raise HTTPException(429, "too many requests are waiting", {"Retry-After": "1"})
        self.in_hand += 1
        try:
            return await asyncio.wrap_future(self._pool.submit(job, body))
        finally:
            self.in_hand -= 1


async def _read_body(request: Request) -> bytes:
    too_large = HTTPException(413, f"the body is past the limit of {MOST_BODY_BYTES:,} bytes")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MOST_BODY_BYTES:
            raise too_large
    if request.headers.get("content-encoding") == "gzip":
        try:
            body[:] = zlib.decompressobj(wbits=31).decompress(body, MOST_BODY_BYTES + 1)
        except zlib.error:
            raise HTTPException(400, "the body is not valid gzip") from None
        if len(body) > MOST_BODY_BYTES:
            raise too_large
    return bytes(body)


def json_response(value: Any, status: int = 200, headers: Any = None) -> Response:
    return Response(msgspec.json.encode(value), status, headers, "application/json")
