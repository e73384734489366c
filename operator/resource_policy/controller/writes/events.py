"""Writes Warning Events, one for each workload and cause.

An Event's name follows from its object and its text, so a second replica, or a second
operator, can only collide with the first.
"""

import time
from collections import OrderedDict
from datetime import UTC, datetime
from hashlib import sha256

from msgspec import Struct

from resource_policy.api import names
from resource_policy.controller.watch.state import State
from resource_policy.controller.writes.queue import Reconciler, WorkQueue
from resource_policy.core.model.records import Ref
from resource_policy.core.workloads.ownership import top_owner
from resource_policy.kube.client import Request
from resource_policy.kube.errors import ApiError
from resource_policy.kube.kinds import api_path

# Owners arrive on other watches than their pods, and get this long to do so.
_OWNER_DELAY = 1.0
# The API server keeps an Event for an hour by default.
_LIFETIME = 3600
_REMEMBERED = 4096


class Notice(Struct, frozen=True):
    namespace: str
    """Empty for a cluster-scoped object."""
    about: Ref
    reason: str
    message: str


class Events(Reconciler[Notice]):
    name = "event"

    def __init__(self, state: State, queue: WorkQueue) -> None:
        self._state, self._queue = state, queue
        self._sent: OrderedDict[bytes, float] = OrderedDict()
        self._waiting: dict[Notice, str] = {}

    def announce(self, notice: Notice) -> None:
        if notice not in self._waiting and not self._was_sent(notice):
            self._waiting[notice] = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
            self._queue.add(self, notice, _OWNER_DELAY)

    def plan(self, key: Notice) -> Request | None:
        if key not in self._waiting or self._was_sent(key):
            self._waiting.pop(key, None)
            return None
        ref, digest = self._identify(key)
        body = {
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {"name": f"{ref.name[:200].rstrip('.-')}.{digest.hex()}"},
            "involvedObject": {
                "apiVersion": ref.api_version,
                "kind": ref.kind,
                "namespace": key.namespace,
                "name": ref.name,
                "uid": ref.uid,
            },
            "type": "Warning",
            "reason": key.reason,
            "message": key.message,
            "source": {"component": names.OPERATOR},
            "firstTimestamp": self._waiting[key],
            "lastTimestamp": self._waiting[key],
            "count": 1,
        }
        return Request(
            "POST",
            api_path("v1", "events", key.namespace or "default"),
            body,
            reason=f"{key.reason} on {ref.kind} {ref.name}",
        )

    def done(self, key: Notice, request: Request, error: ApiError | None) -> bool:
        if error and error.transient:
            return True
        # An Event that the server refuses is dropped: the flag and the status say the same.
        self._waiting.pop(key, None)
        self._sent[self._identify(key)[1]] = time.monotonic()
        if len(self._sent) > _REMEMBERED:
            self._sent.popitem(last=False)
        return error is not None and not error.overtaken

    def _identify(self, notice: Notice) -> tuple[Ref, bytes]:
        ref = top_owner(notice.about, self._state.workloads.get(notice.namespace, {}))
        return ref, sha256(f"{ref.uid} {notice.reason} {notice.message}".encode()).digest()[:8]

    def _was_sent(self, notice: Notice) -> bool:
        sent = self._sent.get(self._identify(notice)[1])
        return sent is not None and time.monotonic() - sent < _LIFETIME
