"""Proving that the API server reaches the gate, with a dry run of a write that it sends there."""

import asyncio
import logging
from collections.abc import Callable, Collection

from resource_policy.api import names
from resource_policy.controller.budgets.gate import REACHED, Gate
from resource_policy.controller.budgets.registration import Registration
from resource_policy.controller.clock import Clock
from resource_policy.controller.watch.state import State
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.kube.client.errors import ApiError, ClusterError
from resource_policy.kube.client.requests import MERGE_PATCH, Client, Request
from resource_policy.kube.decode.kinds import QUOTAS

log = logging.getLogger(__name__)
_PERIODS = {True: 10.0, False: 2.0, None: 0.25}
_UNUSED_PERIOD = 60.0
_SHORTEST_PERIOD = 0.25
_ROUTED = 12.0
"""How long after the operator is ready its Service may still lead nowhere."""
_MISSES = 4
_OFF = "the operator runs without --webhook-address"
_NO_ANSWER = (
    f"a trial write did not arrive; see that the Service {names.GATE} leads to the operator, and"
    " that no firewall or NetworkPolicy keeps the API server from its port"
)
_NO_QUOTA = "no quota of a budget could be written to try it on"


class GateProbe:
    def __init__(
        self,
        client: Client,
        state: State,
        gate: Gate,
        registration: Registration | None,
        clock: Clock,
    ) -> None:
        """Without a `registration`, no gate is served."""
        self.up: bool | None = None if registration else False
        """None while that is being found out, and for as long as there is no budget."""
        self.listeners: list[Callable[[], None]] = []
        self.members: Collection[str] = ()
        """The namespaces that are in a group."""
        self._ready_since: float | None = None
        self._cause = "" if registration else _OFF
        self._client, self._state, self._gate = client, state, gate
        self._registration, self._clock = registration, clock
        self._woken = asyncio.Event()
        self._misses = 0

    def on_ready(self) -> None:
        self._ready_since = self._clock.steady()

    def wake(self) -> None:
        self._woken.set()

    def warning(self) -> Finding | None:
        if self.up is not False:
            return None
        detail = (
            "each quota follows what its group has left, so requests that come at the same moment"
            f" can overdraw it; {self._cause}"
        )
        headline = "the API server doesn't reach the budget gate"
        return Finding.of(Check.BUDGET_GATE_UNREACHABLE, headline, detail)

    async def run(self) -> None:
        while True:
            self._woken.clear()
            if self._registration:
                await self._look(self._registration)
            period = _PERIODS[self.up] if self.members else _UNUSED_PERIOD
            await self._clock.sleep(_SHORTEST_PERIOD)
            if not (self._misses and self.up):
                await self._clock.wait(self._woken, period - _SHORTEST_PERIOD)

    async def _look(self, registration: Registration) -> None:
        cause, lasting = "", False
        try:
            await registration.renew()
            if self.members and self._gate.can_judge:
                cause = await self._try()
            elif self.members:
                return None
        except ClusterError as error:
            passing = isinstance(error, ApiError) and (error.transient or error.status == 409)
            if passing and not self._gate.can_judge:
                return self.wake()  # The watches report an outage.
            cause, lasting = str(error), not passing
            if lasting:
                cause += "; apply this release's manifests or chart"
        if not self.members:
            self._misses = 0
            return self._conclude(None, "")
        self._misses = self._misses + 1 if cause else 0
        if lasting or not cause or (self._misses >= _MISSES and self._is_routed()):
            self._conclude(not cause, cause)
        return None

    async def _try(self) -> str:
        """Returns why it failed."""
        gated = (
            namespace
            for namespace in self.members
            if (found := self._state.quotas.within(namespace).get(names.QUOTA)) and found.gated
        )
        if (namespace := next(gated, None)) is None:
            return _NO_QUOTA
        path = f"{QUOTAS.path(namespace, names.QUOTA)}/status?dryRun=All"
        try:
            told = await asyncio.to_thread(
                self._client.warnings, Request("PATCH", path, {}, MERGE_PATCH)
            )
        except ApiError as error:
            if not error.overtaken:
                raise
            return _NO_QUOTA
        return "" if REACHED in told else _NO_ANSWER

    def _is_routed(self) -> bool:
        since = self._ready_since
        return self.up is not None or (since is not None and self._clock.steady() - since > _ROUTED)

    def _conclude(self, up: bool | None, cause: str) -> None:
        if (up, cause) == (self.up, self._cause):
            return
        self.up, self._cause = up, cause
        if warning := self.warning():
            log.warning(warning.message, extra={"rule": warning.rule})
        elif up:
            log.info("the API server reaches the budget gate")
        for listener in self.listeners:
            listener()
