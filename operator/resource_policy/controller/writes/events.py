"""Writes Warning Events, one for each workload and cause.

An Event's name follows from its object and its text, so a second replica, or a second
operator, can only collide with the first.
"""

from collections import OrderedDict
from hashlib import sha256

from msgspec import Struct

from resource_policy.api import names
from resource_policy.controller.watch.state import State
from resource_policy.controller.writes.queue import Reconciler, WorkQueue
from resource_policy.core.model.records import Ref
from resource_policy.core.model.troubles import Trouble
from resource_policy.core.workloads.ownership import top_owner
from resource_policy.kube.client.errors import ApiError
from resource_policy.kube.client.requests import Request
from resource_policy.kube.decode.kinds import api_path

# Owners arrive on other watches than their pods, and get this long to do so.
_OWNER_DELAY = 1.0
# The API server keeps an Event for an hour by default.
_LIFETIME = 3600
_REMEMBERED = 4096
# The most Events of one reason for one object in some time.
_SHARE, _SHARE_SECONDS = 25, 300


class Notice(Struct, frozen=True):
    namespace: str
    """Empty for a cluster-scoped object."""
    about: Ref
    reason: str
    message: str
    period: int = 0
    """For the renewal of an Event that is about to expire, the number of the period."""


REASONS = {
    "AtRisk": "NextPodWillBeRefused",
    "Blocked": "PodsRefused",
    "QuotaAtRisk": "QuotaWillBeExceeded",
    "QuotaBlocked": "PodsRefusedByQuota",
}


def notice_of(namespace: str, trouble: Trouble) -> Notice:
    flag = (
        names.QOS_FLAG if any(finding.minimum for finding in trouble.findings) else names.RULE_FLAG
    )
    return Notice(namespace, trouble.ref, REASONS.get(trouble.state, flag.event), trouble.message)


class Events(Reconciler[Notice]):
    name = "event"

    def __init__(self, state: State, queue: WorkQueue) -> None:
        self._state, self._queue = state, queue
        self._sent: OrderedDict[bytes, float] = OrderedDict()
        self._waiting: dict[Notice, str] = {}
        self._shares: dict[tuple[str, str], set[int]] = {}
        self._shares_since = 0.0

    def announce(self, notice: Notice) -> None:
        # Pods that each have their own cause would bury their owner's other Events.
        ref = self._identify(notice)[0]
        if (
            notice not in self._waiting
            and not self._was_sent(notice)
            and self._within_share(ref, notice)
        ):
            self._waiting[notice] = f"{self._state.clock.now():%Y-%m-%dT%H:%M:%SZ}"
            self._queue.add(self, notice, _OWNER_DELAY)

    def withdraw(self, notice: Notice) -> None:
        """Unless it has been sent already."""
        self._waiting.pop(notice, None)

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
        self._sent[self._identify(key)[1]] = self._queue.clock.steady()
        if len(self._sent) > _REMEMBERED:
            self._sent.popitem(last=False)
        return error is not None and not error.overtaken

    def _identify(self, notice: Notice) -> tuple[Ref, bytes]:
        state, namespace = self._state, notice.namespace
        ref = top_owner(
            notice.about, state.workloads.get(namespace, {}), state.pods.within(namespace)
        )
        return ref, sha256(
            f"{ref.uid} {notice.reason} {notice.message}{notice.period or ''}".encode()
        ).digest()[:8]

    def _within_share(self, ref: Ref, notice: Notice) -> bool:
        if self._queue.clock.steady() - self._shares_since > _SHARE_SECONDS:
            self._shares, self._shares_since = {}, self._queue.clock.steady()
        messages = self._shares.setdefault((ref.uid, notice.reason), set())
        if len(messages) < _SHARE:
            messages.add(hash(notice.message))
        return hash(notice.message) in messages

    def _was_sent(self, notice: Notice) -> bool:
        sent = self._sent.get(self._identify(notice)[1])
        return sent is not None and self._queue.clock.steady() - sent < _LIFETIME
