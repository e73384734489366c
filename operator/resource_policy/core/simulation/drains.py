"""Whether `kubectl drain --ignore-daemonsets --delete-emptydir-data` gets every pod off a node."""

from collections import Counter
from collections.abc import Sequence

from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, not_checked, plural, some_names
from resource_policy.core.model.scheduling import DisruptionBudget, selects
from resource_policy.core.scheduler.occupants import Placed, labels_in
from resource_policy.core.scheduler.trial import Closure, Trial
from resource_policy.core.simulation.fates import Fates, WorkloadId
from resource_policy.core.simulation.replacements import Replacements

_BARE = Finding.of(
    Check.DRAIN_BLOCKED,
    "makes the drain fail",
    "a pod without a controller is evicted only with --force; delete it first",
    subject="bare",
)
_UNREAD = not_checked("budgets", "may hold up the drain", "you may not list disruption budgets")


def judge_drain(
    pods: Sequence[Placed], closure: Closure, replacements: Replacements, fates: Fates
) -> None:
    """`fates` must know by now which replacements don't come."""
    layout, budgets = replacements.layout, replacements.snapshot.scheduling.budgets
    guarded: dict[tuple[str, DisruptionBudget], list[Placed]] = {}
    for one in pods:
        assert one.pod is not None
        home, owner = one.occupant.namespace, replacements.of(one).owner
        if one.pod.profile.owner is None:
            fates.stop_drain(owner, "Refused", _BARE)
        if layout.nodes[one.node].down:
            detail = (
                f"node {layout.nodes[one.node].name} is down, so its pods stay Terminating; add"
                " --skip-wait-for-delete-timeout, or delete the Node"
            )
            fates.stop_drain(
                owner,
                "Hangs",
                Finding.of(Check.DRAIN_BLOCKED, "makes the drain hang", detail, subject="down"),
            )
        if budgets is None:
            fates.stop_drain(owner, "Unknown", _UNREAD)
        elif home in budgets and layout.state(one.pod).started:
            labels = labels_in(one.occupant.labels)
            own = [found for found in budgets[home].values() if selects(found.selector, labels)]
            if len(own) > 1:
                named = some_names([f'"{found.name}"' for found in own])
                detail = (
                    f"the server evicts no pod that several disruption budgets select, as {named}"
                    " do; keep one"
                )
                fates.stop_drain(
                    owner,
                    "Refused",
                    Finding.of(
                        Check.DRAIN_BLOCKED, "makes the drain fail", detail, subject="budgets"
                    ),
                )
            elif own:
                guarded.setdefault((home, own[0]), []).append(one)
    for (_, budget), covered in guarded.items():
        _judge_budget(budget, covered, closure, replacements, fates)


def _judge_budget(
    budget: DisruptionBudget,
    pods: list[Placed],
    closure: Closure,
    replacements: Replacements,
    fates: Fates,
) -> None:
    unready_may_go = budget.lets_unready_go or budget.healthy >= budget.desired > 0
    charged = [
        one
        for one in pods
        if one.pod and (replacements.layout.state(one.pod).ready or not unready_may_go)
    ]
    if len(charged) <= budget.allowed:
        return
    owners = Counter[WorkloadId](replacements.of(one).owner for one in charged)
    # Of a workload's stranded pods, some may be those that the budget doesn't count.
    lost = sum(max(0, fates.stranded[o] - (fates.pods[o] - count)) for o, count in owners.items())
    title, hangs = f'PodDisruptionBudget "{budget.name}"', True
    if not budget.allowed:
        why = (
            f"{title} allows no disruption, with {plural(budget.healthy, 'ready pod')} and"
            f" {budget.desired:,} required; {_remedy(budget)}"
        )
    elif lost > budget.allowed or _waits_for_the_rest(budget, charged, closure, replacements):
        why = (
            f"{title} lets {budget.allowed:,} of {len(charged):,} pods go, and then waits for a"
            " replacement that doesn't come; mend that first"
        )
    elif any(fates.verdict(owner) in ("Stranded", "MayStrand") for owner in owners):
        why, hangs = (
            f"{title} lets the next pod go only when a replacement is ready, and one may not come",
            False,
        )
    else:
        return
    found = Finding.of(Check.DRAIN_BLOCKED, "makes the drain hang", why, subject=budget.name)
    for owner in owners:
        fates.stop_drain(
            owner,
            "Hangs" if hangs else "Completes",
            found if hangs else found.as_warning("may make the drain hang"),
        )


def _remedy(budget: DisruptionBudget) -> str:
    if not budget.expected:
        return (
            "it counts no pod, as with a percentage or maxUnavailable over pods of Jobs, so give"
            " it a number in minAvailable"
        )
    if budget.healthy < budget.expected:
        return "mend the pods that aren't ready, or set unhealthyPodEvictionPolicy: AlwaysAllow"
    return "set maxUnavailable: 1, or run more replicas than it requires"


def _waits_for_the_rest(
    budget: DisruptionBudget, pods: list[Placed], closure: Closure, replacements: Replacements
) -> bool:
    """Pods that their affinity ties together can't leave their domain a few at a time."""
    new = [replacements.of(one).pod for one in pods]
    if not all(pod and pod.companions for pod in new):
        return False
    trial = Trial(replacements.layout, closure)
    for one in pods[: budget.allowed]:
        trial.evict(one)
    return not any(pod and trial.open_to(pod) for pod in new)
