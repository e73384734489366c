"""Pods that are yet to be created, and what is known of them beyond their templates."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from resource_policy.core.model.details import NO_DETAIL, Detail, Hook
from resource_policy.core.model.limits import Claim
from resource_policy.core.model.quotas import Autoscaler
from resource_policy.core.model.records import PackedLabels, Profile, Workload
from resource_policy.core.model.resources import PodResources
from resource_policy.core.model.vertical import SetBy, VerticalAutoscaler


class Ordinals(Struct, frozen=True):
    """A StatefulSet's pods, whose names and indexes are known in advance."""

    name: str
    first: int
    count: int


class NextPod(Struct, frozen=True, kw_only=True):
    """A pod as its controller would submit it."""

    resources: PodResources
    labels: PackedLabels = b"{}"
    claims: tuple[Claim, ...] = ()
    ordinals: Ordinals | None = None
    static: bool = False
    """Whether it is a node's mirror pod, which no policy refuses."""
    injected: tuple[str, ...] = ()
    """The containers that a webhook adds to its template."""
    unstored: bool = False
    """Whether it is the template of a built-in workload that the server has yet to accept."""
    set_by: tuple[SetBy, ...] = ()
    vertical: VerticalAutoscaler | None = None
    """It has yet to be applied to `resources`, as the outcome depends on the LimitRanges."""


class Evidence(Struct, frozen=True):
    """What the commands learn of next pods beyond templates and live pods, by a template's UID."""

    past: Mapping[str, tuple[Profile, PodResources]] = {}
    """Its latest finished pod, and the template that this was made from."""
    admitted: Mapping[str, NextPod] = {}
    """The pod that came back from a dry run, without today's defaults."""
    refused: Mapping[str, str] = {}
    """The server's answer to a dry run that it refused."""


NO_EVIDENCE = Evidence()


class DeployedWorkload(Struct, frozen=True, kw_only=True):
    """A workload in a file. A bare pod is one with one replica."""

    template: Workload
    sized: bool = True
    """False if the file can't say how many pods it has, as for a DaemonSet."""
    sets_replicas: bool = True
    """False if applying it leaves the number of its pods as it is."""
    detail: Detail = NO_DETAIL
    hook: Hook | None = None
    chart: str = ""


class Deploy(Struct, frozen=True, kw_only=True):
    """What files hold for one namespace. Each replaces the live object of its name."""

    workloads: Sequence[DeployedWorkload] = ()
    claims: Sequence[Claim] = ()
    autoscalers: Sequence[Autoscaler] = ()
    vertical: Sequence[VerticalAutoscaler] = ()


NO_DEPLOY = Deploy()
