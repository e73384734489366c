"""What the commands take from a page of workloads or pods beyond its records."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from msgspec import MsgspecError, Raw, convert, json

from resource_policy.api.quantity import QuantityError
from resource_policy.core.model.details import Detail
from resource_policy.core.model.records import Pod, Profile, Workload, is_custom
from resource_policy.core.model.resources import PodResources
from resource_policy.kube.decode import pods, wire
from resource_policy.kube.decode.constraints import ConstraintReader
from resource_policy.kube.decode.details import detail_of, may_have_detail
from resource_policy.kube.decode.kinds import Entry
from resource_policy.kube.decode.managers import releases_in


class _JobSpec(wire.Wire):
    template: Raw = wire.NULL


class _Job(wire.Wire):
    spec: _JobSpec


class _Spec(_JobSpec):
    job_template: _Job | None = None


class _Templated(wire.Wire):
    metadata: wire.Metadata
    spec: _Spec


_workloads = json.Decoder(wire.Page[_Templated]).decode
_pods = json.Decoder(wire.Page[wire.Pod]).decode
_template = json.Decoder(wire.Template).decode


class PageDetails:
    """By the UID of a workload. Jobs must be read before pods."""

    def __init__(
        self, keep_templates: bool = False, constraints: ConstraintReader | None = None
    ) -> None:
        self._constraints = constraints
        self.details: dict[str, Detail] = {}
        self.templates: dict[str, bytes] = {}
        self.past: dict[str, tuple[Profile, PodResources]] = {}
        """The latest finished pod of a Job or a CronJob, with its Job's template."""
        self.releases: dict[str, str] = {}
        self.kills: dict[str, dict[str, float]] = {}
        """By a pod's UID, when each of its containers was last OOM-killed; 0 if it doesn't say."""
        self.finished: Counter[str] = Counter()
        """By namespace, how many pods have no record."""
        self._keep_templates = keep_templates
        self._jobs: dict[str, tuple[str, PodResources]] = {}
        self._latest: dict[str, str] = {}

    def at_workloads(self, data: bytes, entries: Sequence[Entry[Any]], jobs: bool = False) -> None:
        if self._constraints:
            self._constraints.at_workloads(data)
        # What can't be decoded has been named already.
        with suppress(MsgspecError, QuantityError):
            self.releases |= releases_in(data)
            for found, (_, record) in zip(_workloads(data).items or (), entries, strict=True):
                uid, owner = found.metadata.uid, pods.controller_of(found.metadata)
                spec = found.spec.job_template.spec if found.spec.job_template else found.spec
                if jobs and not isinstance(record, Exception):
                    head = owner.uid if owner and not is_custom(owner) else uid
                    self._jobs[uid] = head, pods.resources_of(_template(spec.template).spec)
                if isinstance(record, Workload):
                    self._keep(uid, bytes(spec.template))

    def at_pods(self, data: bytes, entries: Sequence[Entry[Any]]) -> None:
        if self._constraints:
            self._constraints.at_pods(data)
        records = [record for _, record in entries]
        self.finished.update(who.namespace for who, record in entries if record is None)
        if any(isinstance(record, Pod) and record.oom_kills for record in records):
            self._note_kills(data)
        ended = [not (isinstance(record, Pod) and record.live) for record in records]
        if not (self._jobs and any(ended)):
            return
        with suppress(MsgspecError, QuantityError):
            for pod, has_ended in zip(_pods(data).items or (), ended, strict=True):
                if (
                    has_ended
                    and (owner := pods.controller_of(pod.metadata))
                    and owner.uid in self._jobs
                ):
                    (head, template), created = (
                        self._jobs[owner.uid],
                        pod.metadata.creation_timestamp or "",
                    )
                    if created >= self._latest.get(head, ""):
                        self._latest[head] = created
                        self.past[head] = pods.profile_of(pod), template

    def _note_kills(self, data: bytes) -> None:
        with suppress(MsgspecError):
            for pod in _pods(data).items or ():
                for container, end in pods.last_oom_kills(pod.status):
                    time = convert(end.finished_at, datetime).timestamp() if end.finished_at else 0
                    self.kills.setdefault(pod.metadata.uid, {})[container.name] = time

    def _keep(self, uid: str, template: bytes) -> None:
        if self._keep_templates:
            self.templates[uid] = template
        if may_have_detail(template):
            self.details[uid] = detail_of(json.decode(template))
