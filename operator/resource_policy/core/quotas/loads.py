"""What workloads are charged by quotas: now, and once their pods are replaced."""

from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Literal

from msgspec import Struct

from resource_policy.core.apiserver.admission import admit
from resource_policy.core.apiserver.messages import Refusal
from resource_policy.core.apiserver.quota import charged
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.limits import Claim
from resource_policy.core.model.quotas import Quota
from resource_policy.core.model.records import Profile, Ref, Workload
from resource_policy.core.model.shape import Shape
from resource_policy.core.model.sharing import shared
from resource_policy.core.workloads.assessment import Assessment
from resource_policy.core.workloads.strands import Strand

Charges = dict[tuple[str, str], int]
"""Thousandths by the quota's name and the name in its `hard`."""
Leaving = tuple[tuple[str, Charges], ...]
"""Terminating pods by name."""


class Load(Struct, eq=False, gc=False):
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
    """The finished pods that a CronJob or a hook will keep, where none of them exist yet."""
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


def charges(quotas: Iterable[Quota], shape: Shape | None, claims: Iterable[Claim] = ()) -> Charges:
    every = (*claims, *(shape.volumes if shape else ()))
    return {
        shared((quota.name, key)): amount
        for quota in quotas
        for key, amount in charged(quota.terms, shape, every).items()
    }


def add_charges(total: Charges, more: Charges, times: int = 1) -> None:
    for key, amount in more.items() if times else ():
        total[key] = total.get(key, 0) + amount * times


def larger(first: Charges, second: Charges) -> Charges:
    """The larger amount of each line. It may be one of the two, so it is not to be changed."""
    if not first:
        return second
    return first | {line: n for line, n in second.items() if n > first.get(line, 0)}


def loads_of(
    ref: Ref,
    judged: Iterable[tuple[Strand, Assessment]],
    running: Mapping[str, Mapping[Profile, int]],
    quotas: tuple[Quota, ...],
) -> list[Load]:
    loads: dict[str, Load] = {}
    known: dict[Shape, Charges] = {}

    def charge(shape: Shape) -> Charges:
        return known[shape] if shape in known else known.setdefault(shape, charges(quotas, shape))

    for strand, found in judged:
        if strand.caveat:
            continue
        template = strand.template
        uid = "" if template is None else template.ref.uid
        if template and template.owner and template.owner.uid in running:
            uid, template = template.owner.uid, None  # A ReplicaSet of a paused Deployment.
        load = loads.get(uid) or loads.setdefault(uid, Load(ref, template))
        each = reduce(larger, map(charge, found.outcomes))
        load.count += strand.count
        load.each = larger(load.each, each)
        add_charges(load.wanted, each, strand.count)
        if found.outcomes != (strand.pod.shape,):
            own = charge(admit(strand.pod.shape, ())[0].stored)
            filled = {line: more for line, n in each.items() if (more := n - own.get(line, 0)) > 0}
            add_charges(load.from_defaults, filled, strand.count)
    for uid, load in loads.items():
        if load.template and load.template.runs and load.count:
            add_charges(load.wanted, finished(load), max(0, load.template.runs.pods - load.count))
        for profile, count in running.get(uid, {}).items():
            load.running += count
            add_charges(load.held, charge(profile.shape), count)
    return list(loads.values())


def finished(load: Load) -> Charges:
    """What one of its pods is still charged when it has finished."""
    return {line: amount for line, amount in load.each.items() if line[1] == "count/pods"}


def leaving(pods: Mapping[str, Profile], quotas: tuple[Quota, ...]) -> Leaving:
    return tuple((name, charges(quotas, pods[name].shape)) for name in sorted(pods))


class Draw(Struct, frozen=True, gc=False):
    """What a family asks of the quotas, which can only be judged beside all the others."""

    ref: Ref
    pods: int
    loads: list[Load]
    waiting: list[Charges]
    """The pods that its controllers are trying to create."""
    refused: tuple[Finding, ...]
    """Why a quota refuses those, whatever room it has."""
    doomed: tuple[Finding, ...]
    """The same for its next pods."""
    reported: tuple[Refusal, ...] = ()
    """What its controllers say that a quota refused, which may have room by now."""
    leaving: Leaving = ()
