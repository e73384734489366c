"""Whether `kubectl drain --ignore-daemonsets --delete-emptydir-data` gets every pod off a node."""

from collections import Counter

from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, not_checked, plural, some_names
from resource_policy.core.model.records import Pod
from resource_policy.core.model.scheduling import DisruptionBudget, selects
from resource_policy.core.scheduler.index import positions
from resource_policy.core.scheduler.layout import Layout
from resource_policy.core.scheduler.occupants import Placed, labels_in
from resource_policy.core.scheduler.trial import Closure, Trial
from resource_policy.core.simulation.fates import Drain, Fates, WorkloadId
from resource_policy.core.simulation.replacements import Replacements

_UNREAD = not_checked("budgets", "may hold up the drain", "you may not list disruption budgets")


def _blocked(subject: str, detail: str, outcome: str = "hang") -> Finding:
    return Finding.of(Check.DRAIN_BLOCKED, f"makes the drain {outcome}", detail, subject=subject)


_BARE = _blocked(
    "bare", "a pod without a controller is evicted only with --force; delete it first", "fail"
)


class Drains:
    def __init__(self, replacements: Replacements, fates: Fates) -> None:
        """`fates` must know by now which replacements don't come."""
        self._replacements, self._fates, self._layout = replacements, fates, replacements.layout
        self._budgets = replacements.snapshot.scheduling.budgets

    def judge(self, closure: Closure, together: Layout | None) -> None:
        """`together` has the nodes that there are then. Without it, they are drained in turn."""
        guarded: dict[tuple[str, DisruptionBudget], list[Placed]] = {}
        for node in positions(closure.gone if closure.gone != closure.lost else 0):
            for one in self._layout.on[node]:
                if not one.pod or one.pod.profile.per_node:
                    continue
                own = self._guards(one)
                if not closure.lost >> node & 1:
                    self._judge_pod(one, one.pod, own)
                if len(own) == 1:
                    guarded.setdefault((one.occupant.namespace, own[0]), []).append(one)
        for (_, budget), covered in guarded.items():
            self._judge_budget(budget, covered, closure, together)

    def _guards(self, one: Placed) -> list[DisruptionBudget]:
        budgets = (self._budgets or {}).get(one.occupant.namespace)
        if not (budgets and one.pod and one.live and self._layout.state(one.pod).started):
            return []
        labels = labels_in(one.occupant.labels)
        return [found for found in budgets.values() if selects(found.selector, labels)]

    def _judge_pod(self, one: Placed, pod: Pod, budgets: list[DisruptionBudget]) -> None:
        def stop(drain: Drain, finding: Finding) -> None:
            self._fates.stop_drain(self._replacements.owner_of(one), drain, finding)

        if pod.profile.owner is None:
            stop("Refused", _BARE)
        if (node := self._layout.nodes[one.node]).down:
            detail = (
                f"node {node.name} is down, so its pods stay Terminating; add"
                " --skip-wait-for-delete-timeout, or delete the Node"
            )
            stop("Hangs", _blocked("down", detail))
        elif not pod.live:
            detail = (
                f"pod {one.name} is Terminating long past its grace period, and the drain waits"
                " for it; look at its finalizers and its volumes"
            )
            stop("Hangs", _blocked("terminating", detail))
        if self._budgets is None:
            stop("Unknown", _UNREAD)
        elif len(budgets) > 1:
            named = some_names([f'"{found.name}"' for found in budgets])
            detail = (
                f"the server evicts no pod that several disruption budgets select, as {named} do;"
                " keep one"
            )
            stop("Refused", _blocked("budgets", detail, "fail"))

    def _judge_budget(
        self,
        budget: DisruptionBudget,
        pods: list[Placed],
        closure: Closure,
        together: Layout | None,
    ) -> None:
        """Its pods on lost nodes spend it too."""
        replacements, fates = self._replacements, self._fates
        unready_may_go = budget.lets_unready_go or budget.healthy >= budget.desired > 0
        charged = [
            one
            for one in pods
            if one.pod and (self._layout.state(one.pod).ready or not unready_may_go)
        ]
        away = [one for one in charged if closure.lost >> one.node & 1]
        if len(charged) <= max(budget.allowed, len(away)):
            return
        owners = Counter[WorkloadId](replacements.of(one).owner for one in charged)
        # Of a workload's stranded pods, some may be those that the budget doesn't count.
        lost = sum(max(0, fates.stranded[o] - (fates.pods[o] - n)) for o, n in owners.items())
        staying = sum(
            not replacements.of(one).pod or bool(replacements.held_up(one, lost=True))
            for one in away
        )
        title, verdicts = f'PodDisruptionBudget "{budget.name}"', {*map(fates.verdict, owners)}
        waits = f"{title} lets the next pod go only when a replacement is ready"
        unready = any(one.pod and not self._layout.state(one.pod).ready for one in charged)
        drain: Drain = "Hangs"
        if not budget.allowed:
            found = _blocked(
                budget.name,
                f"{title} allows no disruption, with {plural(budget.healthy, 'ready pod')} and"
                f" {budget.desired:,} required; {_remedy(budget, unready)}",
            )
        elif (
            lost > budget.allowed
            or staying >= budget.allowed
            or (together and self._tied(charged, budget.allowed, Trial(together, closure)))
        ):
            found = _blocked(
                budget.name,
                f"{title} lets {budget.allowed:,} of {len(charged):,} pods go, and then waits for a"
                " replacement that doesn't come; mend that first",
            )
        elif verdicts & {"Stranded", "MayStrand"}:
            found = _blocked(budget.name, f"{waits}, and one may not come")
            drain, found = "Unknown", found.as_warning("may make the drain hang")
        elif "Unknown" in verdicts:
            drain, found = "Unknown", not_checked("budgets", "may hold up the drain", waits)
        else:
            return
        for owner in owners:
            fates.stop_drain(owner, drain, found)

    def _tied(self, pods: list[Placed], allowed: int, trial: Trial) -> bool:
        """Pods that their affinity ties together can't leave their domain a few at a time."""
        new = [self._replacements.of(one).pod for one in pods]
        if not all(pod and pod.companions and pod.companions.has(pod) for pod in new):
            return False
        for one in pods[:allowed]:
            trial.evict(one)
        return not any(pod and trial.open_to(pod) for pod in new)


def _remedy(budget: DisruptionBudget, unready: bool) -> str:
    """`unready` is whether it holds back a pod that isn't ready itself."""
    if not budget.expected:
        return (
            "it counts no pod, as with a percentage or maxUnavailable over pods of Jobs, so give"
            " it a number in minAvailable"
        )
    if budget.healthy < budget.expected:
        lenient = ", or set unhealthyPodEvictionPolicy: AlwaysAllow" if unready else ""
        return f"mend the pods that are missing or not ready{lenient}"
    if budget.expected == 1:
        return "run a second replica, with maxUnavailable: 1 as the budget's only bound"
    return "make maxUnavailable: 1 its only bound, or run more replicas than it requires"
