"""What stands before a server in production: TLS, a path prefix, a login and a rate limit."""

import json
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode

import urllib3

PREFIX = "/select/0/prometheus"


class Gateway:
    """`script` holds the next answers to give in place of the real ones, or to add to them.

    Like Google's store it refuses parameters that Prometheus doesn't define. Like Thanos' query
    frontend it rounds a range down to whole steps, and like Mimir's it cuts off the future.
    """

    def __init__(self, cluster, target, prefix=PREFIX):
        self.requests, self.script, self.ca = [], [], cluster.ca
        self._target, self._prefix = target, prefix
        self._pool = urllib3.PoolManager(ca_certs=str(cluster.ca))
        gateway = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                gateway.requests.append((self.path, dict(self.headers), body.decode()))
                status, headers, data = gateway._answer(
                    self.command, self.path, dict(self.headers), body
                )
                self.send_response(status)
                for header in {"Content-Length": len(data), **headers}.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(data)

            do_GET = do_POST

            def log_message(self, *_):
                pass

        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(cluster.ca, cluster.ca.with_suffix(".key"))
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.url = f"https://127.0.0.1:{self._server.server_port}{prefix}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def _answer(self, method, path, headers, body):
        scripted = self.script.pop(0) if self.script else {}
        if isinstance(scripted, tuple):
            return scripted
        if not path.startswith(self._prefix):
            return 404, {}, b"404 page not found"
        form = dict(parse_qsl(body.decode()))
        if unknown := form.keys() - {"query", "time", "start", "end", "step"}:
            return 400, {}, f"unknown parameters {unknown}".encode()
        if step := int(form.get("step", 0)):
            for edge in ("start", "end"):
                form[edge] = int(min(float(form[edge]), time.time())) // step * step
            body = urlencode(form).encode()
            headers["Content-Length"] = str(len(body))
        url = self._target + path.removeprefix(self._prefix)
        real = self._pool.request(method, url, body=body or None, headers=headers)
        return (
            real.status,
            {},
            json.dumps(real.json() | scripted).encode() if scripted else real.data,
        )

    def close(self):
        self._server.shutdown()
        self._server.server_close()
