"""Writes and removes the labels and annotations of pods that violate a policy."""

import logging
from collections.abc import Iterator

from resource_policy.api import names
from resource_policy.controller.watch.state import State
from resource_policy.controller.writes.contests import Contests
from resource_policy.controller.writes.events import Events, Notice
from resource_policy.controller.writes.queue import Reconciler, WorkQueue
from resource_policy.core.model.records import NO_FLAG, Flag, Pod, Profile
from resource_policy.core.policy.flags import desired_flags
from resource_policy.core.policy.regime import Regime
from resource_policy.core.workloads.ownership import pod_ref
from resource_policy.kube.client import MERGE_PATCH, Request
from resource_policy.kube.errors import ApiError
from resource_policy.kube.kinds import PODS

log = logging.getLogger(__name__)
_BACKLOG = 100
_Flags = tuple[Flag, Flag]


class PodFlags(Reconciler[tuple[str, str]]):
    name = "pod"

    def __init__(
        self, state: State, queue: WorkQueue, events: Events, contests: Contests | None = None
    ) -> None:
        self._state, self._queue, self._events = state, queue, events
        self._contests = contests or Contests(state)
        self._through_status = False
        self.refusals: dict[tuple[str, str], str] = {}
        """The server's last word on each pod that it won't let us flag."""

    @property
    def paused(self) -> bool:
        return not (self._state.pods.fresh and self._state.namespaces.fresh)

    def consider_all(self, namespace: str) -> None:
        for _ in self.considering(namespace):
            pass

    def considering(self, namespace: str) -> Iterator[None]:
        """`consider_all`, with chances to pause."""
        wrong: dict[tuple[Profile, bool], bool] = {}
        regime = self._state.intended_regime(namespace)
        for number, (name, pod) in enumerate(dict(self._state.pods.within(namespace)).items()):
            alike = (pod.profile, pod.live)
            if alike not in wrong or not number % 1000:
                wrong[alike] = self._correction(namespace, pod, regime) is not None
                yield
            if wrong[alike]:
                self._queue.add(self, (namespace, name))

    def on_pod(self, namespace: str, name: str, old: Pod | None, pod: Pod | None) -> None:
        if pod is None:
            self._note_refusal((namespace, name), None)
        elif self._state.synced and (
            self._state.matters(namespace, old, pod)
            or (old and old.profile.flags != pod.profile.flags)
        ):
            self._consider(namespace, name, pod)

    def plan(self, key: tuple[str, str]) -> Request | None:
        namespace, name = key
        pod = self._state.pods.within(namespace).get(name)
        if pod is None or (flags := self._correction(namespace, pod)) is None:
            self._note_refusal(key, None)
            return None
        labels, notes = dict[str, str | None](), dict[str, str | None]()
        for keys, flag in zip(names.FLAGS, flags, strict=True):
            labels[keys.label] = flag.qos_class
            notes |= {keys.reason: flag.reason, keys.policies: ",".join(flag.policies) or None}
        # A merge patch never creates a pod, and the UID fails it on a new pod of the same name.
        body = {"metadata": {"uid": pod.uid, "labels": labels, "annotations": notes}}
        reason = (
            ". ".join(flag.reason for flag in flags if flag.reason) or "no policy flags it any more"
        )
        path = PODS.path(namespace, name) + "/status" * self._through_status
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
        if len(self._queue) > _BACKLOG or self._correction(namespace, pod) is not None:
            self._queue.add(self, (namespace, name))

    def _note_refusal(self, key: tuple[str, str], cause: str | None) -> None:
        before = bool(self.refusals)
        if cause is None:
            self.refusals.pop(key, None)
        else:
            self.refusals[key] = cause
        if before != bool(self.refusals):
            self._state.dirty_policies.update(self._state.policies.within())
            self._state.changed.set()

    def _correction(self, namespace: str, pod: Pod, regime: Regime | None = None) -> _Flags | None:
        state, present = self._state, pod.profile.flags
        if namespace not in state.namespaces.within() or (
            present == (NO_FLAG, NO_FLAG) and not state.selection(namespace).demands
        ):
            return None
        flags = desired_flags(pod, regime or state.intended_regime(namespace), state.stalled)
        return None if flags == present else flags
