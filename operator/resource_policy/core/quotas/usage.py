"""What workloads are charged by quotas: now, and once their pods are replaced."""

from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.core.apiserver.admission import admit
from resource_policy.core.apiserver.messages import Refusal
from resource_policy.core.apiserver.quota import charged
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.limits import Claim
from resource_policy.core.model.quotas import Quota
from resource_policy.core.model.records import Profile, Ref, Workload
from resource_policy.core.model.resources import PodResources
from resource_policy.core.model.sharing import shared
from resource_policy.core.workloads.assessment import Assessment
from resource_policy.core.workloads.pod_sets import PodSet

Charges = dict[tuple[str, str], int]
"""Thousandths by the quota's name and the name in its `hard`."""
Leaving = tuple[tuple[str, Charges], ...]
"""Terminating pods by name."""


class QuotaUsage(Struct, eq=False, gc=False):
    """The pods of one template, or an owner's pods that have none, or a claim."""

    ref: Ref
    template: Workload | None = None
    count: int = 0
    running: int = 0
    held: Charges = {}
    """What it is charged now."""
    wanted: Charges = {}
    """What it is charged at its replicas, once its pods are replaced."""
    from_defaults: Charges = {}
    each: Charges = {}
    """What its largest next pod adds."""
    sized: bool = True
    """False if `count` is a guess."""
    claims: tuple[Claim, ...] = ()
    """Those that it is, or that each of its pods brings along, where they are known from files."""
    turn: Charges | None = None
    """For a hook, what is charged beyond the usual while it runs. That can be less than nothing."""
    left_behind: Charges | None = None
    """The finished pods that a CronJob or a hook will keep."""
    kept_today: Charges = {}
    """The most of those that may exist already."""
    beside: tuple[Literal["before", "after"], ...] = ("after",)
    """Whether it runs beside the pods of today, or those after a deploy."""

    @property
    def active(self) -> bool:
        return bool(self.running or (self.template and self.template.on_schedule))

    @property
    def target(self) -> tuple[str, str]:
        ref = self.template.ref if self.template else self.ref
        return ref.kind, ref.name

    @property
    def occasional(self) -> bool:
        """CronJobs and hooks take turns, so each is tried alone beside all that always runs."""
        return self.ref.kind == "CronJob" or self.turn is not None

    @property
    def title(self) -> str:
        return "/".join(self.target)

    def settled(self, key: tuple[str, str]) -> int:
        """What it holds without a rollout's surplus pods."""
        held = self.held.get(key, 0)
        return held * self.count // self.running if self.running > self.count else held


def charges(
    quotas: Iterable[Quota], resources: PodResources | None, claims: Iterable[Claim] = ()
) -> Charges:
    every = (*claims, *(resources.volumes if resources else ()))
    return {
        shared((quota.name, key)): amount
        for quota in quotas
        for key, amount in charged(quota.terms, resources, every).items()
    }


def add_charges(total: Charges, more: Charges, times: int = 1) -> None:
    for key, amount in more.items() if times else ():
        total[key] = total.get(key, 0) + amount * times


def larger(first: Charges, second: Charges) -> Charges:
    """The larger amount of each line. It may be one of the two, so it is not to be changed."""
    if not first:
        return second
    return first | {line: n for line, n in second.items() if n > first.get(line, 0)}


def usages_of(
    ref: Ref,
    judged: Iterable[tuple[PodSet, Assessment]],
    running: Mapping[str, Mapping[Profile, int]],
    quotas: tuple[Quota, ...],
) -> list[QuotaUsage]:
    usages: dict[str, QuotaUsage] = {}
    known: dict[PodResources, Charges] = {}

    def charge(resources: PodResources) -> Charges:
        return (
            known[resources]
            if resources in known
            else known.setdefault(resources, charges(quotas, resources))
        )

    for pod_set, found in judged:
        if pod_set.caveat:
            continue
        template = pod_set.template
        uid = "" if template is None else template.ref.uid
        if template and template.owner and template.owner.uid in running:
            uid, template = template.owner.uid, None  # A ReplicaSet of a paused Deployment.
        usage = usages.get(uid) or usages.setdefault(uid, QuotaUsage(ref, template))
        each = reduce(larger, map(charge, found.outcomes))
        usage.count += pod_set.count
        usage.each = larger(usage.each, each)
        add_charges(usage.wanted, each, pod_set.count)
        if found.outcomes != (pod_set.pod.resources,) and not pod_set.pod.vertical:
            own = charge(admit(pod_set.pod.resources, ())[0].stored)
            filled = {line: more for line, n in each.items() if (more := n - own.get(line, 0)) > 0}
            add_charges(usage.from_defaults, filled, pod_set.count)
    for uid, usage in usages.items():
        if usage.template and usage.template.runs and usage.count:
            add_charges(
                usage.wanted, finished(usage), max(0, usage.template.runs.pods - usage.count)
            )
            if usage.template.on_schedule and (runs := usage.template.runs).kept:
                usage.left_behind = {line: n * runs.kept for line, n in finished(usage).items()}
                usage.kept_today = usage.left_behind if runs.last else {}
        for profile, count in running.get(uid, {}).items():
            usage.running += count
            add_charges(usage.held, charge(profile.resources), count)
    return list(usages.values())


def finished(usage: QuotaUsage) -> Charges:
    """What one of its pods is still charged when it has finished."""
    return {line: amount for line, amount in usage.each.items() if line[1] == "count/pods"}


def leaving(pods: Mapping[str, Profile], quotas: tuple[Quota, ...]) -> Leaving:
    return tuple((name, charges(quotas, pods[name].resources)) for name in sorted(pods))


class WorkloadUsage(Struct, frozen=True, gc=False, kw_only=True):
    """What a workload tree asks of the quotas, which can only be judged beside all the others."""

    ref: Ref
    pods: int = 0
    usages: list[QuotaUsage] = []
    waiting: list[Charges] = []
    """The pods that its controllers are trying to create."""
    refused: tuple[Finding, ...] = ()
    """Why a quota refuses those, whatever room it has."""
    doomed: tuple[Finding, ...] = ()
    """The same for its next pods, if it has pods or is bound to make some."""
    too_large: bool = False
    """Whether one next pod alone is above a quota."""
    reported: tuple[Refusal, ...] = ()
    """What its controllers say that a quota refused, which may have room by now."""
    leaving: Leaving = ()


def claim_usage(claim: Claim, quotas: tuple[Quota, ...], old: Claim | None) -> WorkloadUsage:
    """A claim that exists already adds only what it grows by."""
    if old and claim.storage_class is None:
        claim = replace(claim, storage_class=old.storage_class or "")
    wanted, ref = charges(quotas, None, [claim]), claim_ref(claim.name)
    add_charges(wanted, charges(quotas, None, filter(None, [old])), -1)
    wanted = {line: amount for line, amount in wanted.items() if amount > 0}
    return WorkloadUsage(ref=ref, usages=[QuotaUsage(ref, count=1, wanted=wanted, claims=(claim,))])


def claim_ref(name: str) -> Ref:
    return Ref("v1", "PersistentVolumeClaim", name, name)
