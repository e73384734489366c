"""A loopback proxy in front of the lab's API server, which can fail in chosen ways.

A fault is a function of the request. It returns True once it has dealt with the request
itself, and otherwise the request is passed on.
"""

import contextlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import urllib3


class _Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    @property
    def is_watch(self):
        return "watch=true" in self.path

    def handle_one_request(self):
        try:
            super().handle_one_request()
        except (OSError, urllib3.exceptions.HTTPError):
            self.close_connection = True

    def _serve(self):
        self.proxy = proxy = self.server.proxy
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if proxy.fault and proxy.fault(self):
            return
        response = self.forward()
        if not self.is_watch or response.status != 200:
            self.answer(response.status, response.data)
            return
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        proxy.watches.add(self.connection)
        try:
            for chunk in response.stream(None):
                self._stop_if_hung()
                chunk = proxy.rewrite(chunk)
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            self._stop_if_hung()
            self.wfile.write(b"0\r\n\r\n")
        finally:
            proxy.watches.discard(self.connection)
            response.close()

    do_GET = do_POST = do_PATCH = do_DELETE = _serve

    def _stop_if_hung(self):
        if self.connection in self.proxy.hung:
            self.proxy.closed.wait()

    def forward(self):
        headers = {k: v for k, v in self.headers.items() if k in ("Authorization", "Content-Type")}
        url = self.proxy.cluster.server + self.path
        return self.proxy.pool.request(
            self.command, url, body=self.body or None, headers=headers, preload_content=False
        )

    def answer(self, status, data, headers=(), cut=False):
        data = self.proxy.rewrite(data)
        self.send_response(status)
        for header in (
            ("Content-Type", "application/json"),
            ("Content-Length", len(data)),
            *headers,
        ):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(data[: len(data) // 2] if cut else data)
        self.close_connection = cut

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class Proxy:
    def __init__(self, cluster):
        self.cluster = cluster
        self.pool = urllib3.PoolManager(ca_certs=str(cluster.ca), maxsize=32, retries=False)
        self.watches, self.hung = set(), set()
        self.fault, self.struck = None, 0
        self.rewrite = lambda data: data
        self.closed, self.healed = threading.Event(), threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Exchange)
        self._server.proxy = self
        self.server = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.heal()
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()

    def cut_watches(self):
        for connection in list(self.watches):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def hang(self):
        """Open watches never carry another byte, nor close. New requests wait for `heal`."""
        self.hung |= self.watches
        self.fault = hold(lambda _: True)

    def heal(self):
        self.fault = None
        self.healed.set()
        self.healed = threading.Event()


def _fault(when, times, act):
    def fault(request):
        if not when(request) or request.proxy.struck == times:
            return False
        request.proxy.struck += 1
        return act(request)

    return fault


def hold(when):
    """Keep requests waiting until the proxy is healed."""
    return _fault(when, None, lambda request: not request.proxy.healed.wait(120))


def refuse(status, when=lambda _: True, times=None, headers=()):
    body = json.dumps({"kind": "Status", "code": status, "message": f"injected {status}"}).encode()
    return _fault(when, times, lambda request: not request.answer(status, body, headers))


def expire_watch(when, times):
    """As the API server reports a 410 on a watch: inside a 200."""
    event = {"type": "ERROR", "object": {"kind": "Status", "code": 410, "message": "too old"}}
    body = json.dumps(event).encode() + b"\n"
    return _fault(when, times, lambda request: not request.answer(200, body))


def cut_halfway(when, times):
    return _fault(
        when, times, lambda request: not request.answer(200, request.forward().data, cut=True)
    )


def stall_halfway(when):
    """Send the headers and a little of the body, then nothing until the proxy is healed."""

    def act(request):
        request.send_response(200)
        request.send_header("Content-Length", 1000)
        request.end_headers()
        request.wfile.write(b'{"metadata":')
        request.close_connection = True
        return request.proxy.healed.wait(120) or True

    return _fault(when, None, act)
