"""Writes and removes the labels and annotations of pods that violate a policy."""

import logging
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.controller.pacing import Pacer
from resource_policy.controller.watch.state import State
from resource_policy.controller.writes.contests import ContestedObjects
from resource_policy.controller.writes.events import Events, Notice
from resource_policy.controller.writes.label_holds import LabelHolds
from resource_policy.controller.writes.queue import Reconciler, WorkQueue
from resource_policy.core.model.records import NO_FLAG, Pod, PodFlag, Profile
from resource_policy.core.policy.flags import desired_flags
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.workloads.ownership import pod_ref
from resource_policy.kube.client.errors import ApiError
from resource_policy.kube.client.requests import MERGE_PATCH, Request
from resource_policy.kube.decode.kinds import PODS

log = logging.getLogger(__name__)
_BACKLOG = 100
_Flags = tuple[PodFlag, PodFlag]


class FlagReconciler(Reconciler[tuple[str, str]]):
    name = "pod"

    def __init__(
        self, state: State, queue: WorkQueue, events: Events, contests: ContestedObjects
    ) -> None:
        self._state, self._queue, self._events = state, queue, events
        self._contests = contests
        self.holds = LabelHolds(state, events, queue.clock)
        self._through_status = False
        self._unjudged: dict[str, set[str]] = {}
        """By namespace, the pods that are too bulky to be judged on the loop."""
        self._judged: dict[str, dict[str, tuple[Pod, _Flags]]] = {}
        self.refusals: dict[tuple[str, str], str] = {}
        """The server's last word on each pod that it won't let us flag."""

    @property
    def paused(self) -> bool:
        return not (self._state.pods.fresh and self._state.namespaces.fresh)

    def considering(self, namespace: str) -> Iterator[None]:
        """Queue each pod whose flags are wrong, with chances to pause."""
        wrong: dict[tuple[Profile, bool], bool] = {}
        self._judged.pop(namespace, None)
        rules = self._state.intended_rules(namespace)
        for number, (name, pod) in enumerate(dict(self._state.pods.within(namespace)).items()):
            alike = (pod.profile, pod.live)
            if alike not in wrong or not number % 1000:
                wrong[alike] = self._may_differ(namespace, name, pod, rules)
                yield
            if wrong[alike]:
                self._queue.add(self, (namespace, name))

    async def judge_bulky(self, namespace: str, pacer: Pacer) -> None:
        """A verdict is kept until its pod changes, or `considering` follows a change of rules."""
        state = self._state
        for name in self._unjudged.pop(namespace, ()):
            if pod := state.pods.within(namespace).get(name):
                rules = state.intended_rules(namespace)
                flags = await pacer.beside(partial(desired_flags, pod, rules, state.stalled))
                if name in state.pods.within(namespace):
                    self._judged.setdefault(namespace, {})[name] = pod, flags
                    self._queue.add(self, (namespace, name))

    def on_change(
        self, namespace: str, name: str, old: Pod | None, pod: Pod | None, matters: bool
    ) -> None:
        if pod is None:
            self._note_refusal((namespace, name), None)
            self._judged.get(namespace, {}).pop(name, None)
        elif self._state.synced and (matters or (old and old.profile.flags != pod.profile.flags)):
            self._consider(namespace, name, pod)

    def plan(self, key: tuple[str, str]) -> Request | None:
        namespace, name = key
        pod = self._state.pods.within(namespace).get(name)
        if pod is None or (flags := self._correction(namespace, name, pod)) is None:
            self._note_refusal(key, None)
            return None
        labels, notes = _label_changes(pod, flags), dict[str, str | None]()
        passed_over = any(
            old.reason and old.reason == new.reason and old.label != new.label
            for old, new in zip(pod.profile.flags, flags, strict=True)
        )
        if labels and not self.holds.take_turn(namespace, pod, passed_over):
            return None
        for keys, flag in zip(names.FLAGS, flags, strict=True):
            notes |= {keys.reason: flag.reason, keys.policies: ",".join(flag.policies) or None}
        # A merge patch never creates a pod, and the UID fails it on a new pod of the same name.
        body = {"metadata": {"uid": pod.uid, "labels": labels, "annotations": notes}}
        reason = (
            ". ".join(flag.reason for flag in flags if flag.reason) or "no policy flags it any more"
        )
        path = PODS.path(namespace, name) + ("/status" if self._through_status else "")
        return Request("PATCH", path, body, MERGE_PATCH, reason, (pod.uid, flags))

    def done(self, key: tuple[str, str], request: Request, error: ApiError | None) -> bool:
        namespace, name = key
        direct = request.path == PODS.path(namespace, name)
        if error and direct and error.denied_by(names.GUARD_ADMISSION_POLICY):
            # Some mutator adds to pod updates, which the guard can't tell from our own changes.
            # Mutators of pods don't see the status subresource, which takes labels as well.
            if not self._through_status:
                log.info("another mutator changes pod updates; flags go through pods/status")
            self._through_status = True
            return False
        if error:
            if not (error.overtaken or error.transient):
                self._note_refusal(key, str(error))
            return not error.overtaken
        pod = self._state.pods.within(namespace).get(name)
        for keys in names.FLAGS:
            if pod and (reason := request.body["metadata"]["annotations"][keys.reason]):
                self._events.announce(Notice(namespace, pod_ref(name, pod), keys.event, reason))
        return False

    def contested(self, key: tuple[str, str], now: bool) -> None:
        namespace, name = key
        if now:
            policies = {demand.policy for demand in self._state.selection(namespace).demands}
            self._contests.begin(namespace, "Pod", name, sorted(policies), "")
        else:
            self._contests.end(namespace, "Pod", name)

    def _consider(self, namespace: str, name: str, pod: Pod) -> None:
        # Under a flood of pods, working out each one's advice here would hold up the loop.
        if len(self._queue) > _BACKLOG or self._may_differ(namespace, name, pod):
            self._queue.add(self, (namespace, name))

    def _note_refusal(self, key: tuple[str, str], cause: str | None) -> None:
        before = bool(self.refusals)
        if cause is None:
            self.refusals.pop(key, None)
        else:
            self.refusals[key] = cause
        if before != bool(self.refusals):
            self._state.backlog.touch_policies(self._state.policies.within())

    def _may_differ(
        self, namespace: str, name: str, pod: Pod, rules: NamespaceRules | None = None
    ) -> bool:
        return pod.resources.bulky or self._correction(namespace, name, pod, rules) is not None

    def _correction(
        self, namespace: str, name: str, pod: Pod, rules: NamespaceRules | None = None
    ) -> _Flags | None:
        state, present = self._state, pod.profile.flags
        if namespace not in state.namespaces.within() or (
            present == (NO_FLAG, NO_FLAG) and not state.selection(namespace).demands
        ):
            return None
        if not pod.resources.bulky:
            flags = desired_flags(pod, rules or state.intended_rules(namespace), state.stalled)
        elif (judged := self._judged.get(namespace, {}).get(name)) and judged[0] == pod:
            flags = judged[1]
        else:
            self._unjudged.setdefault(namespace, set()).add(name)
            state.backlog.touch(namespace)
            return None
        if changes := _label_changes(pod, flags):
            held = self.holds.held(namespace, pod, changes)
            of_class, of_rules = (
                replace(due, label=old.label) if keys.label in held else due
                for keys, old, due in zip(names.FLAGS, present, flags, strict=True)
            )
            flags = of_class, of_rules
        return None if flags == present else flags


def _label_changes(pod: Pod, flags: _Flags) -> dict[str, str | None]:
    return {
        keys.label: due.label
        for keys, old, due in zip(names.FLAGS, pod.profile.flags, flags, strict=True)
        if due.label != old.label
    }
