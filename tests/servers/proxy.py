"""A proxy on loopback, in front of a real server, that records requests and can spoil them."""

import json
import threading
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import urlsplit


class Request(NamedTuple):
    method: str
    path: str
    headers: dict
    body: bytes


class Response(NamedTuple):
    status: int
    body: bytes
    headers: dict


def json_response(status, body, **headers):
    usual = {"content-type": "application/json", "x-elastic-product": "Elasticsearch"}
    return Response(status, json.dumps(body).encode(), usual | headers)


class Proxy:
    """`fault(request)` answers in the server's place. It may call `forward`, and returns None to hang up."""

    def __init__(self, target):
        self.target, self.requests, self.fault, self.url = urlsplit(target), [], None, ""

    def forward(self, request):
        connection = HTTPConnection(self.target.netloc)
        headers = {name: value for name, value in request.headers.items() if name != "content-length"}
        connection.request(request.method, request.path, request.body, headers)
        reply = connection.getresponse()
        kept = {name: reply.getheader(name) for name in ("content-type", "content-encoding", "x-elastic-product")}
        response = Response(reply.status, reply.read(), {name: value for name, value in kept.items() if value})
        connection.close()
        return response


@contextmanager
def proxied(target):
    proxy = Proxy(target)

    class Handler(BaseHTTPRequestHandler):
        def relay(self):
            headers = {name.lower(): value for name, value in self.headers.items()}
            request = Request(self.command, self.path, headers, self.rfile.read(int(headers.get("content-length", 0))))
            proxy.requests.append(request)
            if response := (proxy.fault or proxy.forward)(request):
                with suppress(ConnectionError):
                    self.send_response(response.status)
                    for name, value in (response.headers | {"content-length": len(response.body)}).items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(response.body)

        do_GET = do_POST = do_PUT = do_DELETE = relay

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        proxy.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield proxy
        finally:
            server.shutdown()
