"""Writes and removes the label and annotation of pods that are below a minimum."""

from resource_policy.api import names
from resource_policy.controller.watch.state import State
from resource_policy.controller.writes.events import Events, Notice
from resource_policy.controller.writes.queue import Reconciler, WorkQueue
from resource_policy.core.model.records import Flag, Pod, Profile
from resource_policy.core.policy.flags import desired_flag
from resource_policy.core.workloads.ownership import pod_ref
from resource_policy.kube.client import MERGE_PATCH, Request
from resource_policy.kube.errors import ApiError
from resource_policy.kube.kinds import PODS


class PodFlags(Reconciler[tuple[str, str]]):
    name = "pod"

    def __init__(self, state: State, queue: WorkQueue, events: Events) -> None:
        self._state, self._queue, self._events = state, queue, events

    @property
    def paused(self) -> bool:
        return not (self._state.pods.fresh and self._state.namespaces.fresh)

    def consider_all(self, namespace: str) -> None:
        wrong: dict[tuple[Profile, bool], bool] = {}
        for name, pod in self._state.pods.within(namespace).items():
            alike = (pod.profile, pod.live)
            if alike not in wrong:
                wrong[alike] = self._correction(namespace, pod) is not None
            if wrong[alike]:
                self._queue.add(self, (namespace, name))

    def plan(self, key: tuple[str, str]) -> Request | None:
        namespace, name = key
        pod = self._state.pods.within(namespace).get(name)
        if pod is None or (flag := self._correction(namespace, pod)) is None:
            return None
        # A merge patch never creates a pod, and the UID fails it on a new pod of the same name.
        metadata = {
            "uid": pod.uid,
            "labels": {names.VIOLATION_LABEL: flag.qos_class},
            "annotations": {
                names.REASON_ANNOTATION: flag.reason,
                names.POLICIES_ANNOTATION: ",".join(flag.policies) or None,
            },
        }
        return Request(
            "PATCH",
            PODS.path(namespace, name),
            {"metadata": metadata},
            MERGE_PATCH,
            flag.reason or "no policy flags it any more",
        )

    def done(self, key: tuple[str, str], request: Request, error: ApiError | None) -> bool:
        if error:
            return not error.overtaken
        namespace, name = key
        pod = self._state.pods.within(namespace).get(name)
        if pod and (reason := request.body["metadata"]["annotations"][names.REASON_ANNOTATION]):
            self._events.announce(Notice(namespace, pod_ref(name, pod), "QoSBelowMinimum", reason))
        return False

    def _correction(self, namespace: str, pod: Pod) -> Flag | None:
        state = self._state
        flag = desired_flag(pod, state.selection(namespace), state.stalled)
        if flag == pod.profile.flag or namespace not in state.namespaces.within():
            return None
        return flag

    def on_pod(self, namespace: str, name: str, _: Pod | None, pod: Pod | None) -> None:
        if self._state.synced and pod and self._correction(namespace, pod) is not None:
            self._queue.add(self, (namespace, name))
