"""Writes each namespace's ResourceQuota and its stand-in, and never their status."""

from asyncio import TimerHandle
from collections.abc import Container, Hashable
from itertools import islice
from typing import Any

from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.api.quota import QuotaTerms
from resource_policy.controller.budgets.amounts import BudgetAmounts
from resource_policy.controller.watch.state import State
from resource_policy.controller.writes.contests import ContestedObjects
from resource_policy.controller.writes.owned import OwnedReconciler, owned_object
from resource_policy.controller.writes.queue import WorkQueue
from resource_policy.core.budgets.room import Shortfall
from resource_policy.core.model.quotas import Group
from resource_policy.core.model.records import Policy, ResourceQuota
from resource_policy.core.policy.budget_terms import budget_terms
from resource_policy.core.policy.desired import Decision, ranges_after, ranges_of
from resource_policy.core.policy.quota_steps import awaits_defaults, next_step
from resource_policy.kube.client.errors import ApiError
from resource_policy.kube.client.requests import Request
from resource_policy.kube.decode.kinds import QUOTAS

_AT_ONCE = 100
"""Namespaces of changed groups that are looked at in one turn of the loop."""
_SOON = 0.005


class QuotaReconciler(OwnedReconciler[ResourceQuota]):
    name = "resourcequota"

    def __init__(
        self,
        state: State,
        queue: WorkQueue,
        contests: ContestedObjects,
        refused: Container[str],
        amounts: BudgetAmounts,
    ) -> None:
        """`refused` holds the namespaces whose LimitRange can't be written at the moment."""
        super().__init__(state, queue, state.quotas, contests)
        self._refused, self._amounts = refused, amounts
        self._deleted: dict[str, str] = {}
        """By namespace, the UID of a quota that we deleted, until the watch shows that."""
        self._unsettled: set[str] = set()
        self._stale: dict[str, None] = {}
        self._timer: TimerHandle | None = None

    def decision(self, namespace: str) -> Decision:
        """In a budget, its holder has the amounts that the namespace's own quota is to have."""
        decision, group = self._state.quota_decision(namespace), self._state.group(namespace)
        if not (group and (holder := decision.holder) and holder.spec and holder.quota):
            return decision
        if (hard := self._amounts.hard(group, namespace)) != holder.quota.hard:
            holder = replace(holder, quota=replace(holder.quota, hard=hard))
            decision = replace(decision, holder=holder)
        found = self._informer.within(namespace).get(names.QUOTA)
        if decision.action == "none" and found and found.quota.terms.hard != hard:
            return replace(decision, action="update")
        return decision

    def must_wait(self, namespace: str) -> bool:
        """Bare pods need their defaults before a quota demands them."""
        of_range, decision = self._state.decision(namespace), self.decision(namespace)
        if of_range.action not in ("create", "update"):
            return False
        if namespace not in self._refused:
            return True
        ranges, wanted = self._state.limit_ranges.within(namespace), decision.holder
        return (
            decision.action == "create"
            and wanted is not None
            and wanted.quota is not None
            and awaits_defaults(wanted.quota, ranges_of(ranges), ranges_after(of_range, ranges))
        )

    def body(self, namespace: str, holder: Policy, current: ResourceQuota | None) -> dict[str, Any]:
        assert holder.quota is not None
        return self._manifest(namespace, holder, current, names.QUOTA, holder.quota)

    def consider(self, namespace: str, urgent: bool = False) -> Decision:
        if namespace in self._deleted and not self._shows_deleted(namespace):
            del self._deleted[namespace]
        due = super().consider(namespace, urgent)
        decision = self._state.quota_decision(namespace)
        if (group := self._state.group(namespace)) and decision.holder and decision.holder.spec:
            if urgent and due.action == "update" and namespace not in self.errors:
                self._queue.hurry(self, namespace)
            settled = self._amounts.is_settled(group, namespace) and namespace not in self.errors
        else:
            self._amounts.leave(namespace)
            # No one should take it for a guardrail before the server enforces it.
            found = self._informer.within(namespace).get(names.QUOTA)
            settled = not found or found.quota.terms.hard.keys() <= found.in_force.keys()
        if settled or not decision.holder or decision.action != "none":
            self._unsettled.discard(namespace)
            return decision
        self._unsettled.add(namespace)
        return replace(decision, action="update")

    def on_namespace(self, _: str, name: str, *__: object) -> None:
        self._in_place.pop(name, None)  # What other labels call for is no drift.
        self.on_change(name, name)

    def on_group(self, group: Group) -> None:
        """Look at all its quotas soon."""
        limits = self._state.limits(group)
        self._stale |= dict.fromkeys(limits.members if limits else ())
        self._timer = self._timer or self._queue.clock.call_later(_SOON, self._consider_stale)

    def on_room(self, group: Group) -> None:
        if self._amounts.follows_room(group):
            self.on_group(group)

    def on_refusal(self, namespace: str, group: Group, shortfalls: list[Shortfall]) -> None:
        if self._amounts.lower(namespace, group, shortfalls):
            self.on_change(namespace, namespace)

    def rests(self, key: str) -> None:
        if (group := self._state.group(key)) and self._amounts.follows_room(group):
            self.on_change(key, key)

    def _consider_stale(self) -> None:
        for namespace in list(islice(self._stale, _AT_ONCE)):
            del self._stale[namespace]
            was_unsettled = namespace in self._unsettled
            self.consider(namespace, urgent=True)
            if was_unsettled != (namespace in self._unsettled):
                self._state.backlog.touch(namespace)
        later = self._queue.clock.call_later
        self._timer = later(_SOON, self._consider_stale) if self._stale else None

    def done(self, key: str, request: Request, error: ApiError | None) -> bool:
        if request.method == "DELETE" and error is None:
            self._deleted[key] = request.body["preconditions"]["uid"]
            self._state.backlog.touch(key)
        return super().done(key, request, error)

    def _change(self, key: str, decision: Decision, _: ResourceQuota | None) -> Request | None:
        existing = self._informer.within(key)
        terms = budget_terms(self._state.quota_decision(key).holder, self._state.group(key))
        # One that is gone must not pass for the cover of the other.
        if self._shows_deleted(key) or (step := next_step(decision, existing, terms)) is None:
            return None
        holder, found = decision.holder, existing.get(step.name)
        if holder and step.terms:
            body = self._manifest(key, holder, found, step.name, step.terms)
            _mark(body["metadata"], terms, found)
            return self._write(key, holder, body, found)
        assert found is not None
        deletion = self._deletion(key, step.name, found)
        if holder is None:
            return deletion
        # Its version moves with every pod, so only its identity is a condition.
        body = {"preconditions": {"uid": found.uid}}
        return replace(deletion, body=body, reason="its successor is enforced", intent=step)

    def _manifest(
        self, key: str, holder: Policy, current: ResourceQuota | None, name: str, terms: QuotaTerms
    ) -> dict[str, Any]:
        spec, heirs = terms.manifest(), self._state.quota_decision(key).heirs
        # A merge patch removes only what it names.
        spec["hard"] = dict.fromkeys(current.quota.terms.hard if current else ()) | spec["hard"]
        return owned_object(QUOTAS, holder, current, heirs=heirs, name=name, spec=spec)

    def _intent(self, holder: Policy, body: dict[str, Any]) -> Hashable:
        return super()._intent(holder, body), body["metadata"]["name"]

    def _shows_deleted(self, namespace: str) -> bool:
        uid = self._deleted.get(namespace)
        return any(found.uid == uid for found in self._informer.within(namespace).values())


def _mark(metadata: dict[str, Any], terms: str, found: ResourceQuota | None) -> None:
    """As part of a budget, or as no longer that. In a merge patch, None removes a key."""
    if not (terms or (found and not found.is_marked_for(""))):
        return
    metadata["labels"][names.BUDGET_LABEL] = "true" if terms else None
    metadata["annotations"] = {names.TERMS_ANNOTATION: terms or None}
    if found and found.obsolete:
        metadata["annotations"] |= dict.fromkeys((names.BUDGET_ANNOTATION, names.CLAIM_ANNOTATION))
