"""What may stand between spile and SAP: a gateway, a TLS terminator or a proxy, on loopback."""

import contextlib
import http.client
import select
import socket
import ssl
import subprocess
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from support.sandbox import V2

SERVICE = f"{V2}/API_SALES_ORDER_SRV"
ORDERS = {"A_SalesOrder": {}}


@dataclass
class Seen:
    method: str
    target: str
    headers: Message
    body: bytes
    port: int
    time: float = field(default_factory=time.monotonic)
    reply_bytes: int = 0

    @property
    def path(self):
        return unquote(urlsplit(self.target).path)

    @property
    def query(self):
        return parse_qs(urlsplit(self.target).query)


@dataclass
class Reply:
    status: int
    body: bytes | str = b""
    headers: dict | Message = field(default_factory=dict)


class Front(ThreadingHTTPServer):
    """Passes requests on to `behind`, whichever host they name, and lists them in `seen`.

    `script(request)` may return a `Reply` to send instead.
    """

    request_queue_size = 64

    def __init__(self, behind, script=lambda request: None, tls=None, handler=None):
        super().__init__(("127.0.0.1", 0), handler or Handler)
        self.behind = ("127.0.0.1", urlsplit(behind.url).port)
        self.script = script
        self.seen = []
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False
            )
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def shutdown_request(self, request):
        # Closing with unread bytes would reset the connection, and lose a TLS alert.
        with contextlib.suppress(OSError):
            request.shutdown(socket.SHUT_WR)
            while request.recv(65536):
                pass
        request.close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(OSError):  # spile may hang up at any point.
            super().handle()

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        del self.headers["Expect"]
        request = Seen(self.command, self.path, self.headers, body, self.client_address[1])
        self.server.seen.append(request)
        self.answer(request, self.server.script(request))

    do_HEAD = do_PUT = do_POST = do_DELETE = do_CONNECT = do_GET

    def answer(self, request, scripted):
        if self.command == "CONNECT" and not scripted:
            self._tunnel()
        else:
            self.send(scripted or self.forward(request))

    def forward(self, request):
        target = request.target
        if not target.startswith("/"):  # A proxy is sent whole URLs.
            target = urlsplit(target)._replace(scheme="", netloc="").geturl()
        with contextlib.closing(http.client.HTTPConnection(*self.server.behind)) as connection:
            connection.request(request.method, target, request.body or None, dict(request.headers))
            answer = connection.getresponse()
            body = answer.read()
            for name in ("Connection", "Keep-Alive", "Transfer-Encoding"):
                del answer.headers[name]
            request.reply_bytes = len(body)
            return Reply(answer.status, body, answer.headers)

    def send(self, reply):
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response_only(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        if "Content-Length" not in reply.headers:
            self.send_header("Content-Length", len(body))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def _tunnel(self):
        self.close_connection = True
        with socket.create_connection(self.server.behind) as far:
            self.send_response_only(200)
            self.end_headers()
            other = {self.connection: far, far: self.connection}
            while True:
                ready = select.select(list(other), [], [])[0][0]
                if not (data := ready.recv(65536)):
                    return
                other[ready].sendall(data)


class Authority:
    """A certificate authority whose files lie in `folder`."""

    def __init__(self, folder, name="ca"):
        self.folder = folder
        self.certificate, self._key = self._make(name, "-addext", "keyUsage=keyCertSign")

    def issue(self, name, alternative="IP:127.0.0.1"):
        """The paths of a new certificate and of its key."""
        return self._make(
            name,
            *("-CA", self.certificate, "-CAkey", self._key),
            *("-addext", "basicConstraints=CA:FALSE"),
            *("-addext", f"subjectAltName={alternative}"),
        )

    def server(self, alternative="IP:127.0.0.1", clients=None):
        """TLS for a `Front`. With `clients`, it demands a certificate from that authority."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*self.issue("server", alternative))
        if clients:
            context.load_verify_locations(clients.certificate)
            context.verify_mode = ssl.CERT_REQUIRED
        return context

    def _make(self, name, *options):
        certificate, key = (str(self.folder / f"{name}.{ending}") for ending in ("pem", "key"))
        openssl(
            *("req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"),
            *("-subj", f"/CN={name}", "-out", certificate, "-keyout", key, *options),
        )
        return certificate, key


def openssl(*arguments):
    subprocess.run(["openssl", *arguments], check=True, capture_output=True)


@contextlib.contextmanager
def closed_port():
    """A URL on loopback whose port is ours, and refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
