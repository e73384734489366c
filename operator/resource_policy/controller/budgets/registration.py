"""Keeps the gate's certificate and secret path in its webhook configuration."""

import asyncio
import logging
import re
import secrets
import ssl

from msgspec import json

from resource_policy.api import names
from resource_policy.controller.budgets.certificate import Certificate, issue
from resource_policy.controller.budgets.gate import Gate
from resource_policy.controller.clock import Clock
from resource_policy.kube.client.errors import ClusterError
from resource_policy.kube.client.requests import JSON_PATCH, Client, Request
from resource_policy.kube.decode import reviews

log = logging.getLogger(__name__)
_PATH = f"{reviews.CONFIGURATIONS}/{names.GATE}"
_SECRET = re.compile("/[0-9a-f]{64}")


class Registration:
    def __init__(self, client: Client, gate: Gate, clock: Clock) -> None:
        self.tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        """Until it has a certificate, handshakes fail at once, and so the server admits."""
        self._client, self._gate, self._clock = client, gate, clock
        self._served: Certificate | None = None
        self._newest: Certificate | None = None

    async def renew(self) -> None:
        """Raises ClusterError. Two operators share the path, and add a certificate each."""
        data = await asyncio.to_thread(self._client.send, Request("GET", _PATH))
        found = json.decode(data, type=reviews.Configuration)
        if not found.webhooks or not (service := found.webhooks[0].client_config.service):
            raise ClusterError(f"the configuration {names.GATE} has no webhook with a Service")
        host, now = f"{service.name}.{service.namespace}.svc", self._clock.wall()
        if not (self._newest and self._newest.serves(host, now)):
            self._newest = await asyncio.to_thread(issue, host, now)
        bundle = found.webhooks[0].client_config.ca_bundle
        path = service.path if _SECRET.fullmatch(service.path) else f"/{secrets.token_hex(32)}"
        if (wanted := self._newest.added_to(bundle), path) != (bundle, service.path):
            changes = {
                "/metadata/resourceVersion": found.metadata.resource_version,
                "/webhooks/0/clientConfig/caBundle": wanted,
                "/webhooks/0/clientConfig/service/path": path,
            }
            patch = [{"op": "add", "path": at, "value": value} for at, value in changes.items()]
            await asyncio.to_thread(self._client.send, Request("PATCH", _PATH, patch, JSON_PATCH))
            log.info("the budget gate's certificate is in its configuration")
        self._gate.path = path
        # A renewed one waits for the next look, by when every API server trusts it.
        if self._served is not self._newest and (wanted == bundle or self._served is None):
            self._newest.load_into(self.tls)
            self._served = self._newest
