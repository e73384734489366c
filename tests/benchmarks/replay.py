"""A stand-in for the API server that replays captured objects under new names, over TLS.

A real one needs 2 GiB for 20,000 pods, so 150,000 don't fit on one machine.
"""

import json
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from isal import igzip

from resource_policy.api import names
from resource_policy.controller.budgets.gate import REACHED

_COMPRESSED_FROM = 128 * 1024
"""As in an API server."""
_GONE = b'{"type":"ERROR","object":{"code":410,"message":"too old"}}\n'


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        replay, url = self.server.replay, urlsplit(self.path)
        plural, query = url.path.rpartition("/")[2], parse_qs(url.query)
        if "watch" in query:
            self._watch(replay, plural, int(query["timeoutSeconds"][0]))
        elif url.query == "limit=1" and plural in replay.listed - replay.expired:
            self._answer(b'{"metadata":{}}')  # Only the newest version is wanted.
        elif "limit" in query:
            replay.listed.add(plural)
            replay.expired.discard(plural)
            total, render = replay.kinds.get(plural, (0, None))
            start = int(query.get("continue", ["0"])[0])
            end = min(total, start + int(query["limit"][0]))
            metadata = {"resourceVersion": "1", "continue": str(end) if end < total else ""}
            items = ",".join(map(render, range(start, end)))
            self._answer(f'{{"metadata":{json.dumps(metadata)},"items":[{items}]}}'.encode())
        else:
            self._answer(replay.api.raw("GET", self.path).data)

    def _write(self):
        replay, body = self.server.replay, self.rfile.read(int(self.headers["Content-Length"]))
        if "dryRun" not in self.path:
            replay.writes.append(self.path)
        if self.path.endswith("/appliedresourcepolicies"):
            replay.applied[self.path.split("/")[5]] = json.loads(body)
        self._answer(b"{}", REACHED if self.path.endswith("/status?dryRun=All") else "")

    do_POST = do_PATCH = do_DELETE = _write

    def _answer(self, body, warning=""):
        self.send_response(200)
        if warning:
            self.send_header("Warning", f'299 - "{warning}"')
        if len(body) > _COMPRESSED_FROM and "gzip" in self.headers.get("Accept-Encoding", ""):
            body = igzip.compress(body, 1)
            self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def _watch(self, replay, plural, seconds):
        self.send_response(200)
        self.end_headers()
        self.close_connection = True
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            time.sleep(replay.interval)
            if plural in replay.expired:
                self.wfile.write(_GONE)
                return
            if change := replay.changes.get(plural):
                self.wfile.write(f'{{"type":"MODIFIED","object":{change()}}}\n'.encode())

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, *_):
        """The operator is killed with its watches open."""


class Replay:
    def __init__(self, cluster, kinds):
        """`kinds` gives each plural a count, and a function from a number to an object's JSON."""
        self.api, self.kinds = cluster.api, kinds
        self.changes, self.writes, self.listed, self.expired = {}, [], set(), set()
        self.applied, self.interval = {}, 0.2
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(cluster.ca, cluster.ca.with_suffix(".key"))
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self._server.replay = self
        self.server = f"https://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def serve_applied(self):
        """From now on, list the AppliedResourcePolicies that were created."""
        stored = [
            json.dumps(
                found
                | {
                    "metadata": found["metadata"]
                    | {"namespace": name, "uid": f"{n:036}", "resourceVersion": "1234567"}
                }
            )
            for n, (name, found) in enumerate(self.applied.items())
        ]
        self.kinds = self.kinds | {"appliedresourcepolicies": (len(stored), stored.__getitem__)}
        self.writes.clear()

    def needless_writes(self):
        """It forgets statuses and the gate's certificate, and Events are renewed."""
        return [
            path for path in self.writes if not path.endswith(("/status", "/events", names.GATE))
        ][:5]

    def expire_watches(self):
        """Until its kind is listed again, so a watch that is just being renewed hears it too."""
        self.expired = set(self.listed)
