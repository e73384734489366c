"""Writes each namespace's ResourceQuota and its stand-in, and never their status."""

from asyncio import TimerHandle
from collections.abc import Container, Hashable
from itertools import islice
from typing import Any

from msgspec import json
from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.api.quota import QuotaTerms, format_hard
from resource_policy.controller.watch.state import State
from resource_policy.controller.writes.contests import ContestedObjects
from resource_policy.controller.writes.owned import OwnedReconciler, owned_object
from resource_policy.controller.writes.queue import WorkQueue
from resource_policy.controller.writes.shares import Shares
from resource_policy.core.model.quotas import Group
from resource_policy.core.model.records import Policy, ResourceQuota
from resource_policy.core.policy.desired import Decision, ranges_after, ranges_of
from resource_policy.core.policy.quota_steps import awaits_defaults, next_step
from resource_policy.kube.client import Request
from resource_policy.kube.errors import ApiError
from resource_policy.kube.kinds import LIMIT_RANGES, QUOTAS

_AT_ONCE = 20
_LATER = 0.1


class QuotaReconciler(OwnedReconciler[ResourceQuota]):
    name = "resourcequota"

    def __init__(
        self, state: State, queue: WorkQueue, contests: ContestedObjects, refused: Container[str]
    ) -> None:
        """`refused` holds the namespaces whose LimitRange can't be written at the moment."""
        super().__init__(state, queue, state.quotas, contests)
        self._refused = refused
        self._deleted: dict[str, str] = {}
        """By namespace, the UID of a quota that we deleted, until the watch shows that."""
        self.shares = Shares(state, queue.clock, self._is_stuck, self.must_wait)
        self._stale: dict[Group, None] = {}
        self._timer: TimerHandle | None = None

    def decision(self, namespace: str) -> Decision:
        return self._state.quota_decision(namespace)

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
        group = self._state.group(namespace)
        if group and namespace in self.errors and self.shares.is_moving(group):
            self._queue.add(self, namespace)
            return replace(self.decision(namespace), action="update")
        decision = super().consider(namespace, urgent)
        if group and decision.action != "none":
            self._reshare_soon(group)
        if not (holder := decision.holder) or decision.action != "none":
            return decision
        # No one should take it for a guardrail before the server enforces it.
        found = self._feed.within(namespace).get(names.QUOTA)
        unenforced = found and not found.quota.terms.hard.keys() <= found.in_force.keys()
        if unenforced or (group and self.shares.is_settling(group, holder.quota)):
            return replace(decision, action="update")
        return decision

    def on_namespace(self, _: str, name: str, *__: object) -> None:
        self._in_place.pop(name, None)  # What other labels call for is no drift.
        if self._state.synced and (group := self._state.group(name)):
            self.reshare(group)
        self.on_change(name, name)

    def on_limit_range(self, namespace: str, name: str, *_: object) -> None:
        self.on_change(namespace, name)
        if self._state.synced and (group := self._state.group(namespace)):
            self._reshare_soon(group)

    def on_quota(
        self, namespace: str, name: str, old: ResourceQuota | None, new: ResourceQuota | None
    ) -> None:
        self.on_change(namespace, name)
        if not self._state.synced:
            return
        group = self._state.group(namespace)
        if old and old.budget and (left := Group.of_mark(old.budget)) != group:
            self._reshare_soon(left)  # It holds room there for as long as it has the mark.
        if group:
            # A change of what is used reaches a group at rest through its review.
            same = old and new and (old.quota.terms, old.claim) == (new.quota.terms, new.claim)
            if not same or self.shares.is_moving(group):
                self._reshare_soon(group)

    def reshare(self, group: Group) -> None:
        """Look at what its quotas should be now."""
        if self.paused or self.shares.is_resting(group):
            self._reshare_soon(group, _LATER)
            return
        self._stale.pop(group, None)
        for namespace in self.shares.replan(group):
            self._enqueue_move(group, namespace)

    def plan(self, key: str) -> Request | None:
        group, decision = self._state.group(key), self.decision(key)
        if group and decision.action == "none" and self.shares.move(group, key):
            return self._change(key, decision, None)
        return super().plan(key)

    def rests(self, key: str) -> None:
        if (group := self._state.group(key)) and self.shares.move(group, key):
            self._enqueue_move(group, key)

    def _reshare_soon(self, group: Group, delay: float = 0.005) -> None:
        self._stale[group] = None
        self._timer = self._timer or self._queue.clock.call_later(delay, self._reshare_some)

    def _reshare_some(self) -> None:
        self._timer = None
        for group in list(islice(self._stale, _AT_ONCE)):
            del self._stale[group]
            self.reshare(group)
        for group in list(islice(self._stale, 1)):
            self._reshare_soon(group)

    def _enqueue_move(self, group: Group, namespace: str) -> None:
        if self.shares.is_urgent(group) and namespace not in self.errors:
            self._queue.hurry(self, namespace)
        else:
            self._queue.add(self, namespace)

    def _is_stuck(self, namespace: str) -> bool:
        hindered = namespace in self._refused or self._contests.has(namespace, LIMIT_RANGES.name)
        return (hindered and self.must_wait(namespace)) or namespace in self.errors

    def done(self, key: str, request: Request, error: ApiError | None) -> bool:
        if request.method == "DELETE" and error is None:
            self._deleted[key] = request.body["preconditions"]["uid"]
            self._state.touch(key)
        if error and not error.overtaken and (group := self._state.group(key)):
            self._reshare_soon(group)
        return super().done(key, request, error)

    def _change(self, key: str, decision: Decision, _: ResourceQuota | None) -> Request | None:
        existing, notes = self._feed.within(key), ("", NOTHING)
        if group := self._state.group(key):
            if (move := self.shares.move(group, key)) is None:
                return None
            assert decision.holder and decision.holder.quota
            share = replace(decision.holder, quota=replace(decision.holder.quota, hard=move.hard))
            decision, notes = replace(decision, holder=share), (group.mark, move.claim)
        # One that is gone must not pass for the cover of the other.
        if self._shows_deleted(key) or (step := next_step(decision, existing, notes)) is None:
            return None
        holder, found = decision.holder, existing.get(step.name)
        if holder and step.terms:
            body = self._manifest(key, holder, found, step.name, step.terms)
            if group or (found and (found.budget or found.claim)):
                body["metadata"]["annotations"] = _annotations(*notes, found is not None)
            request = self._write(key, holder, body, found)
            # A claim is no end in itself, so only the raise can be undone again and again.
            return replace(request, intent=None) if notes[1] else request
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
        spec, heirs = terms.manifest(), self.decision(key).heirs
        # A merge patch removes only what it names.
        spec["hard"] = dict.fromkeys(current.quota.terms.hard if current else ()) | spec["hard"]
        return owned_object(QUOTAS, holder, current, heirs=heirs, name=name, spec=spec)

    def _intent(self, holder: Policy, body: dict[str, Any]) -> Hashable:
        return super()._intent(holder, body), body["metadata"]["name"]

    def _shows_deleted(self, namespace: str) -> bool:
        uid = self._deleted.get(namespace)
        return any(found.uid == uid for found in self._feed.within(namespace).values())


def _annotations(mark: str, claim: Amounts, patch: bool) -> dict[str, str | None]:
    text = json.encode(format_hard(claim)).decode() if claim else None
    notes = {names.BUDGET_ANNOTATION: mark or None, names.CLAIM_ANNOTATION: text}
    return {key: value for key, value in notes.items() if value or patch}
