"""A webhook on loopback that changes or refuses pods, as a service mesh or an autoscaler does."""

import base64
import json
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.lab import objects
from tests.lab.processes import eventually

_WEBHOOKS = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations"


class _Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        response = {"uid": review.pop("request")["uid"], "allowed": True} | self.server.response
        if patch := response.get("patch"):
            response |= {
                "patchType": "JSONPatch",
                "patch": base64.b64encode(json.dumps(patch).encode()).decode(),
            }
        review["response"] = response
        self.server.calls += 1
        body = json.dumps(review).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def injecting(lab, namespace, sidecar):
    patch = [{"op": "add", "path": "/spec/initContainers", "value": [sidecar]}]
    return webhook(lab, namespace, {"patch": patch})


@contextmanager
def webhook(lab, namespace, response, operations=("CREATE",)):
    # The API server's own certificate is good for 127.0.0.1.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(lab.cluster.ca, lab.cluster.ca.with_suffix(".key"))
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Webhook)
    server.socket, server.calls = context.wrap_socket(server.socket, server_side=True), 0
    server.response = response
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    rule = {
        "apiGroups": [""],
        "apiVersions": ["v1"],
        "operations": operations,
        "resources": ["pods"],
    }
    hook = {
        "name": "inject.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "rules": [rule],
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        "clientConfig": {
            "url": f"https://127.0.0.1:{server.server_port}/",
            "caBundle": base64.b64encode(lab.cluster.ca.read_bytes()).decode(),
        },
    }
    lab.api.call("POST", _WEBHOOKS, {"metadata": {"name": namespace}, "webhooks": [hook]})
    try:
        eventually(lambda: lab.api.dry_run(objects.pod(namespace, "probe")) and server.calls)
        yield server
    finally:
        lab.api.call("DELETE", f"{_WEBHOOKS}/{namespace}")
        server.shutdown()
        server.server_close()
