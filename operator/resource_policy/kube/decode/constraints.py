"""Decoding what a pod or a template asks of its node, and of the pods beside it."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec import MsgspecError, Raw, field, json
from msgspec.structs import replace

from resource_policy.core.model.placement import NodeRequirement, Taint, Toleration
from resource_policy.core.model.scheduling import (
    DEFAULT_SCHEDULER,
    UNREADABLE,
    HostPort,
    PodConstraints,
    PodState,
    PodTerm,
    Selector,
    Spread,
    TemplateState,
)
from resource_policy.kube.decode import wire
from resource_policy.kube.decode.pods import digest, placement_of
from resource_policy.kube.decode.wire import NULL, Wire

_UNREACHABLE = Taint("node.kubernetes.io/unreachable", "", "NoExecute")


class _Port(Wire):
    container_port: int = 0
    host_port: int = 0
    protocol: str = "TCP"
    host_ip: str = field(default="", name="hostIP")


class _Container(Wire):
    ports: Raw = NULL
    restart_policy: str = ""


class _Spec(Wire):
    containers: list[_Container] = []
    init_containers: list[_Container] | None = None
    node_selector: Raw = NULL
    affinity: Raw = NULL
    tolerations: Raw = NULL
    topology_spread_constraints: Raw = NULL
    scheduling_gates: Raw = NULL
    resource_claims: Raw = NULL
    host_network: bool = False
    priority: int = 0
    priority_class_name: str = ""
    preemption_policy: str = ""
    runtime_class_name: str = ""
    scheduler_name: str = DEFAULT_SCHEDULER
    node_name: str = ""
    volumes: Raw = NULL


class _Spread(wire.PodAffinityTerm):
    max_skew: int = 1
    when_unsatisfiable: str = "DoNotSchedule"
    min_domains: int | None = None
    node_affinity_policy: str | None = None
    node_taints_policy: str | None = None


class _Toleration(Toleration, frozen=True, rename="camel"):
    toleration_seconds: int | None = None


class _ClaimSource(Wire):
    claim_name: str = ""


class _Volume(wire.Volume):
    persistent_volume_claim: _ClaimSource | None = None


class _Uid(Wire):
    uid: str = ""


class _PodStatus(Wire):
    phase: str = ""
    conditions: list[wire.Condition] | None = None


class _Pod(Wire):
    spec: _Spec
    metadata: _Uid = field(default_factory=_Uid)
    status: _PodStatus = field(default_factory=_PodStatus)


class _Partition(Wire):
    partition: int = 0


class _UpdateStrategy(Wire):
    rolling_update: _Partition = field(default_factory=_Partition)


class _FailureRule(Wire):
    action: str = ""
    on_pod_conditions: list[wire.Condition] | None = None


class _FailurePolicy(Wire):
    rules: list[_FailureRule] = []


class _ControllerSpec(Wire):
    template: _Pod | None = None
    job_template: "_Controller | None" = None
    update_strategy: _UpdateStrategy = field(default_factory=_UpdateStrategy)
    volume_claim_templates: Raw = NULL
    pod_management_policy: str = ""
    backoff_limit: int | None = None
    backoff_limit_per_index: int | None = None
    pod_failure_policy: _FailurePolicy = field(default_factory=_FailurePolicy)
    pod_replacement_policy: str = ""


class _Failures(Wire):
    failed: int = 0


class _Controller(Wire):
    spec: _ControllerSpec
    metadata: _Uid = field(default_factory=_Uid)
    status: _Failures = field(default_factory=_Failures)


_pods = json.Decoder(wire.Page[_Pod]).decode
_controllers = json.Decoder(wire.Page[_Controller]).decode
_volumes = json.Decoder(list[_Volume]).decode


class ConstraintReader:
    """An observer of the pages of pods and workloads. Equal results are one object."""

    def __init__(self) -> None:
        self.pods: dict[str, PodState] = {}
        self.templates: dict[str, TemplateState] = {}
        self._known: dict[bytes, PodConstraints] = {}
        self._states: dict[PodState, PodState] = {}

    def at_pods(self, data: bytes, _: object = None) -> None:
        with suppress(MsgspecError):  # A pod that has no state counts as unreadable.
            for pod in _pods(data).items or ():
                constraints, claims = self._of(pod.spec)
                ready = any(
                    c.type == "Ready" and c.status == "True" for c in pod.status.conditions or ()
                )
                state = PodState(
                    constraints=constraints,
                    claims=claims,
                    started=pod.status.phase != "Pending",
                    ready=ready,
                )
                self.pods[pod.metadata.uid] = self._states.setdefault(state, state)

    def at_workloads(self, data: bytes) -> None:
        with suppress(MsgspecError):
            for found in _controllers(data).items or ():
                spec = found.spec.job_template.spec if found.spec.job_template else found.spec
                if spec.template:
                    self.templates[found.metadata.uid] = self._template(
                        spec.template.spec, spec, found.status.failed
                    )

    def of_template(self, data: bytes, claims_of_its_own: bool) -> TemplateState:
        """One from a file, which may hold anything."""
        try:
            found = self._template(json.decode(data, type=_Pod).spec, _ControllerSpec(), 0)
        except MsgspecError:
            found = TemplateState(constraints=UNREADABLE)
        return replace(found, claims_of_its_own=claims_of_its_own)

    def _template(self, pod: _Spec, spec: _ControllerSpec, failed: int) -> TemplateState:
        constraints, claims = self._of(pod)
        disrupted = (
            r.action
            for r in spec.pod_failure_policy.rules
            for c in r.on_pod_conditions or ()
            if c.type == "DisruptionTarget"
        )
        left = None if spec.backoff_limit is None else spec.backoff_limit - failed
        if spec.backoff_limit_per_index == 0:
            left = 0
        return TemplateState(
            constraints=constraints,
            claims=claims,
            claims_of_its_own=spec.volume_claim_templates != NULL,
            node_name=pod.node_name,
            partition=spec.update_strategy.rolling_update.partition,
            ordered=spec.pod_management_policy != "Parallel",
            retries={"Ignore": None, "FailJob": 0}.get(next(disrupted, ""), left),
            waits_for_old_pod=spec.pod_replacement_policy == "Failed",
        )

    def _of(self, spec: _Spec) -> tuple[PodConstraints, tuple[str, ...]]:
        raw = bytes(spec.volumes)
        volumes = _volumes(raw) if b"VolumeClaim" in raw or b"volumeClaimTemplate" in raw else []
        claims = tuple(
            v.persistent_volume_claim.claim_name for v in volumes if v.persistent_volume_claim
        )
        templates = (v.ephemeral.volume_claim_template for v in volumes if v.ephemeral)
        new = tuple(claim.spec.storage_class_name for claim in templates if claim)
        node, mounted, spec.node_name, spec.volumes = spec.node_name, spec.volumes, "", NULL
        key, spec.node_name, spec.volumes = digest(spec, new), node, mounted
        if key not in self._known:
            self._known[key] = _constraints(spec, new)
        return self._known[key], claims


def selector_in(found: wire.PodSelector | None) -> Selector:
    if found is None:
        return None
    equal = (NodeRequirement(k, "In", (v,)) for k, v in sorted((found.match_labels or {}).items()))
    return *equal, *(found.match_expressions or ())


def _constraints(spec: _Spec, new_volumes: tuple[str | None, ...]) -> PodConstraints:
    affinity = json.decode(spec.affinity, type=wire.Affinity | None) or wire.Affinity()
    together, apart = (
        tuple(map(_term, side.required_during_scheduling_ignored_during_execution or ()))
        if side
        else ()
        for side in (affinity.pod_affinity, affinity.pod_anti_affinity)
    )
    spreads = json.decode(spec.topology_spread_constraints, type=list[_Spread] | None) or ()
    tolerations = json.decode(spec.tolerations, type=list[_Toleration] | None) or ()
    outlasts = [t.toleration_seconds is None for t in tolerations if t.tolerates(_UNREACHABLE)]
    unmodelled = {
        f'the scheduler "{spec.scheduler_name}" places it': spec.scheduler_name
        not in ("", DEFAULT_SCHEDULER),
        "it claims devices through DRA": json.decode(spec.resource_claims),
        "it starts with a scheduling gate": json.decode(spec.scheduling_gates),
    }
    return PodConstraints(
        placement=placement_of(spec.node_selector, spec.affinity, spec.tolerations),
        ports=tuple(dict.fromkeys(_host_ports(spec))),
        affinity=together,
        anti_affinity=apart,
        spread=tuple(_spread(one) for one in spreads if one.when_unsatisfiable == "DoNotSchedule"),
        priority=spec.priority,
        priority_class=spec.priority_class_name,
        preempts=spec.preemption_policy != "Never",
        runtime_class=spec.runtime_class_name,
        new_volumes=new_volumes,
        unmodelled=" and ".join(words for words, holds in unmodelled.items() if holds),
        outlasts_its_node=bool(outlasts) and all(outlasts),
    )


def _host_ports(spec: _Spec) -> Iterator[HostPort]:
    sidecars = (c for c in spec.init_containers or () if c.restart_policy == "Always")
    for container in (*sidecars, *spec.containers):
        for port in json.decode(container.ports, type=list[_Port] | None) or ():
            if number := port.host_port or (port.container_port if spec.host_network else 0):
                address = "" if port.host_ip == "0.0.0.0" else port.host_ip
                yield HostPort(port.protocol or "TCP", number, address)


def _term(found: wire.PodAffinityTerm) -> PodTerm:
    return PodTerm(
        selector=selector_in(found.label_selector),
        key=found.topology_key,
        same=tuple(found.match_label_keys or ()),
        different=tuple(found.mismatch_label_keys or ()),
        namespaces=tuple(found.namespaces or ()),
        namespace_selector=selector_in(found.namespace_selector),
    )


def _spread(found: _Spread) -> Spread:
    return Spread(
        selector=selector_in(found.label_selector),
        key=found.topology_key,
        same=tuple(found.match_label_keys or ()),
        max_skew=found.max_skew,
        min_domains=found.min_domains or 1,
        honors_affinity=found.node_affinity_policy != "Ignore",
        honors_taints=found.node_taints_policy == "Honor",
    )
