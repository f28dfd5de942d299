"""Who may call the service."""

import hmac
from base64 import b64decode
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import HTTPException, Request


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def _host_of(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _offered_token(authorization: str) -> bytes:
    """A bearer token, or the password that a browser asks its user for."""
    scheme, _, value = authorization.partition(" ")
    try:
        return b64decode(value).partition(b":")[2] if scheme.lower() == "basic" else value.encode()
    except ValueError:
        return b""


class Gate:
    """Without a token the service is for this machine alone, and that excludes other sites' pages in its browsers."""

    def __init__(self, token: str | None) -> None:
        self._token = token

    async def same_site(self, request: Request) -> None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not self._token and not is_loopback(_host_of(f"//{host}")):
            raise HTTPException(403, "without --token, the service answers only to localhost")
        # Browsers say so themselves, which holds even behind a proxy that rewrites the host.
        is_own = (
            request.headers.get("sec-fetch-site") == "same-origin" or not origin or origin.partition("//")[2] == host
        )
        if not is_own:
            raise HTTPException(403, "requests from other sites' pages are refused")

    async def with_token(self, request: Request) -> None:
        offered = _offered_token(request.headers.get("authorization", ""))
        if self._token and not hmac.compare_digest(offered, self._token.encode()):
            raise HTTPException(
                401, "send the service's token as a bearer token", {"WWW-Authenticate": 'Basic realm="newstables"'}
            )
