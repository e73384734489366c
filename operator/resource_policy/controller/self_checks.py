"""What the operator asks the API server about itself: its version, and whether it is guarded."""

import asyncio
import contextlib
import logging

from resource_policy.api import names
from resource_policy.controller.watch.state import State
from resource_policy.core.apiserver.versions import version_warnings
from resource_policy.kube.client.errors import ApiError, ClusterError
from resource_policy.kube.client.requests import Client, Request
from resource_policy.kube.client.version import server_version
from resource_policy.kube.decode.kinds import LIMIT_RANGES

log = logging.getLogger(__name__)
_INTERVAL = 600
_PATIENCE = 15
"""Probes, a second apart, before it says that it is unguarded. A new guard can take ten to act."""
# The guard refuses any other name. A dry run stores nothing if it doesn't.
_PROBE = Request(
    "POST",
    f"{LIMIT_RANGES.path('kube-system')}?dryRun=All",
    {"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": f"{names.LIMIT_RANGE}-probe"}},
)


class SelfChecks:
    def __init__(self, client: Client, state: State) -> None:
        self.guarded: bool | None = None
        self._client, self._state = client, state

    async def read_version(self) -> None:
        version = await asyncio.to_thread(server_version, self._client)
        if version != self._state.version:
            for warning in version_warnings(version):
                log.warning(warning.message, extra={"rule": warning.rule})
        self._state.set_version(version)

    async def run(self) -> None:
        misses = 0
        while True:
            with contextlib.suppress(ClusterError):  # The watches report an outage.
                misses = 0 if await self._is_guarded() else misses + 1
                if misses == _PATIENCE:
                    log.warning(
                        f"the admission policy {names.GUARD_ADMISSION_POLICY} doesn't cover this"
                        " identity, so its token can change any pod;"
                        " install it for this ServiceAccount"
                    )
                if misses == 0 and self.guarded is False:
                    log.info(f"{names.GUARD_ADMISSION_POLICY} now covers this identity")
                if misses == 0 or misses >= _PATIENCE:
                    self.guarded = misses == 0
                await self.read_version()
            settled = self.guarded and not misses
            await self._state.clock.sleep(
                _INTERVAL if settled else 1 if 0 < misses < _PATIENCE else 15
            )

    async def _is_guarded(self) -> bool:
        try:
            await asyncio.to_thread(self._client.send, _PROBE)
        except ApiError as error:
            if error.denied_by(names.GUARD_ADMISSION_POLICY):
                return True
            raise
        return False
