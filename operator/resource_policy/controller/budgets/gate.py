"""The gate: a webhook on the writes with which the API server charges a budget's quotas.

The server admits a pod, a resize or a claim by raising its quota's `status.used`. Refusing that
write refuses the request, so the gate needs no arithmetic of its own, and never sees a pod.
Whatever it can't judge, it admits.
"""

import hmac
import logging
from collections.abc import Callable

from aiohttp import web
from msgspec import MsgspecError, json

from resource_policy.api.quantity import QuantityError, parse_amounts
from resource_policy.controller.budgets.accounts import Accounts
from resource_policy.controller.budgets.refusals import Refusals
from resource_policy.controller.clock import Clock
from resource_policy.controller.watch.state import State
from resource_policy.core.budgets.account import AWAITED_FOR, Charge
from resource_policy.core.budgets.room import Shortfall, refusal_words
from resource_policy.core.model.quotas import Group
from resource_policy.kube.decode import reviews

REACHED = "the budget gate was reached"
"""The warning with which it answers a dry run."""
_LARGEST_REQUEST = 2**21
"""It holds two copies of a quota, whose annotations can have 256 KiB."""
_WATCH_DELAY = 0.025
"""How long the watches get to show that room has just been freed. The server tries four times."""
_WAITING_SHARE, _WAITING_BURST = 0.05, 2.0
"""Waiting holds up one of the server's five quota workers. So a namespace gets this share of the
time for it, and so many seconds in a row."""
_Cause = tuple[str, bool]
"""A namespace, and whether the counts disagree. Its plain refusals can't use up the other share."""
# aiohttp logs a traceback for each malformed request, which anyone who reaches the port can send.
_SILENT = logging.getLogger(f"{__name__}.http")
_SILENT.disabled = True


class Gate:
    def __init__(self, state: State, accounts: Accounts, refusals: Refusals, clock: Clock) -> None:
        self.path = ""
        """The secret that the API server shows, as it has no client certificate by default."""
        self.on_error: Callable[[Exception], None] = lambda _: None
        self._state, self._accounts, self._refusals, self._clock = state, accounts, refusals, clock
        self._rested_at: dict[_Cause, float] = {}
        """When each will have its whole burst again."""

    @property
    def can_judge(self) -> bool:
        return self._state.synced and self._state.quotas.fresh

    def runner(self) -> web.AppRunner:
        app = web.Application(client_max_size=_LARGEST_REQUEST)
        app.router.add_post("/{secret}", self._handle)
        return web.AppRunner(app, access_log=None, logger=_SILENT, shutdown_timeout=0.2)

    async def _handle(self, http: web.Request) -> web.Response:
        if not hmac.compare_digest(http.path.encode(errors="replace"), self.path.encode()):
            raise web.HTTPNotFound
        if (length := http.content_length or 0) > _LARGEST_REQUEST:
            raise web.HTTPRequestEntityTooLarge(_LARGEST_REQUEST, length)
        try:
            request = reviews.decode(await http.read())
            before, after = (
                parse_amounts(q.status.used) for q in (request.old_object, request.object)
            )
        except (MsgspecError, QuantityError, UnicodeError, RecursionError) as error:
            raise web.HTTPBadRequest(text=f"not an AdmissionReview of a quota: {error}") from None
        if not self.can_judge:
            answer = reviews.admitted(request)
        elif request.dry_run:
            answer = reviews.admitted(request, REACHED)
        else:
            charge = Charge(int(request.old_object.metadata.resource_version), before, after)
            try:
                words = await self._refusal(request, charge) if request.is_a_charge else None
            except Exception as error:  # The server would admit, and no one would hear of it.
                self.on_error(error)
                raise
            answer = reviews.refused(request, words) if words else reviews.admitted(request)
        return web.Response(body=json.encode(answer), content_type="application/json")

    async def _refusal(self, request: reviews.Request, charge: Charge) -> str | None:
        namespace, uid = request.namespace, request.old_object.metadata.uid
        found = self._judge(namespace, uid, charge)
        # A doubt is over by then, which is well within the server's timeout.
        last_look, looked = self._clock.wall() + AWAITED_FOR + _WATCH_DELAY, False
        while found and self._clock.wall() < last_look:
            in_doubt = all(shortfall.in_doubt for shortfall in found[1])
            if (looked and not in_doubt) or not self._may_wait((namespace, in_doubt)):
                break
            await self._clock.sleep(_WATCH_DELAY)
            found, looked = self._judge(namespace, uid, charge), True
        if found is None:
            self._refusals.admitted(namespace, charge)
            return None
        self._refusals.refused(namespace, charge, *found)
        return refusal_words(*found)

    def _judge(
        self, namespace: str, uid: str, charge: Charge
    ) -> tuple[Group, list[Shortfall]] | None:
        """What fits is entered in the same turn of the loop, so no two can take the same room."""
        if (group := self._state.group(namespace)) is None:
            return None
        room = self._accounts.room(group)
        if room.accounts[namespace].uid not in (uid, ""):
            return None  # The other of two quotas, during a change of scopes.
        if shortfalls := room.shortfalls(namespace, charge):
            return group, shortfalls
        self._accounts.admit(namespace, charge)
        return None

    def _may_wait(self, cause: _Cause) -> bool:
        now = self._clock.steady()
        self._rested_at = {key: at for key, at in self._rested_at.items() if at > now}
        rested_at = self._rested_at.get(cause, now) + _WATCH_DELAY / _WAITING_SHARE
        if (rested_at - now) * _WAITING_SHARE > _WAITING_BURST:
            return False
        self._rested_at[cause] = rested_at
        return True
