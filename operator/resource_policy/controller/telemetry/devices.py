"""Finds out which class of device a pending pod waits for. Only its ResourceClaims say so.

Few pods wait for one, so each claim is fetched, and the kind isn't watched.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from resource_policy.controller.clock import Clock
from resource_policy.core.model.records import Pod
from resource_policy.kube.client.errors import ApiError, ClusterError
from resource_policy.kube.client.requests import Client, Request
from resource_policy.kube.decode.kinds import RESOURCE_CLAIMS

_PAUSE, _RETRY = 0.05, 10


class DeviceClasses:
    def __init__(
        self, client: Client, clock: Clock, tell: Callable[[str, tuple[str, ...]], None]
    ) -> None:
        """`tell` is given a pod's UID, and what it lacks."""
        self._client, self._clock, self._tell = client, clock, tell
        self._due: dict[str, tuple[str, tuple[str, ...]]] = {}
        self._added = asyncio.Event()

    def on_pod(self, namespace: str, _: str, old: Pod | None, new: Pod | None) -> None:
        was, now = (
            pod and pod.rejection and pod.rejection.claims and (pod.uid, pod.rejection.claims)
            for pod in (old, new)
        )
        if was and was != now:
            self._due.pop(was[0], None)
        if now and was != now:
            self._due[now[0]] = namespace, now[1]
            self._added.set()

    async def run(self) -> None:
        while await self._added.wait():
            self._added.clear()
            while self._due:
                uid, (namespace, claims) = next(iter(self._due.items()))
                found = None
                with suppress(ClusterError):  # The watches report an outage.
                    found = {
                        name for claim in claims for name in await self._read(namespace, claim)
                    }
                if found is not None and self._due.get(uid) == (namespace, claims):
                    del self._due[uid]
                    self._tell(uid, tuple(sorted(found)) or ("other",))
                await self._clock.sleep(_RETRY if found is None else _PAUSE)

    async def _read(self, namespace: str, claim: str) -> tuple[str, ...]:
        request = Request("GET", RESOURCE_CLAIMS.path(namespace, claim))
        try:
            _, classes = RESOURCE_CLAIMS.decode(await asyncio.to_thread(self._client.send, request))
        except ApiError as error:
            if error.transient:
                raise
            return ()
        return classes if isinstance(classes, tuple) else ()
