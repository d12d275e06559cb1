"""Serves the sandbox's replies from memory, so that rendering and compressing them cost nothing."""

import gzip
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import requests

_PASSED_ON = ("Accept", "Authorization", "Cookie", "Prefer")


class Replay(ThreadingHTTPServer):
    """Asks `origin` once for each URL. With `compress`, its replies go out as gzip."""

    def __init__(self, origin: str, compress: bool = False) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.origin = origin
        self.compress = compress
        self.replies: dict[str, tuple[int, dict[str, str], bytes]] = {}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def record(self, target: str, headers: dict[str, str]) -> None:
        with requests.Session() as session:
            session.trust_env = False
            reply = session.get(self.origin + target, headers=headers | {"Accept-Encoding": ""})
        body, own = reply.content, {"Content-Type": reply.headers.get("Content-Type", "")}
        if self.compress:
            body, own["Content-Encoding"] = gzip.compress(body, 6), "gzip"
        self.replies[target] = reply.status_code, own | {"Content-Length": str(len(body))}, body


class _Handler(BaseHTTPRequestHandler):
    server: Replay
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        if self.path not in self.server.replies:
            self.server.record(self.path, {k: v for k in _PASSED_ON if (v := self.headers[k])})
        status, headers, body = self.server.replies[self.path]
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass
