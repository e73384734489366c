"""A namespace's workloads beside its quotas: which of them won't fit, and what mends that."""

import heapq
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api.quota import format_quota
from resource_policy.core.apiserver.quota import is_modelled
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, plural
from resource_policy.core.model.quotas import Autoscaler, Quota
from resource_policy.core.quotas.loads import Charges, Load, add_charges
from resource_policy.core.quotas.rollouts import peak, resolved, unavailable_that_fits

_NAMED = 3


class Use(Struct, frozen=True):
    """One line of one quota."""

    quota: str
    key: str
    hard: int
    before: int
    after: int
    """Once all pods are replaced."""


class Budget:
    def __init__(
        self, quotas: Iterable[Quota], loads: Sequence[Load], other: Charges | None = None
    ) -> None:
        """`other` is what exists beside the loads, for lines that the server hasn't counted."""
        self._loads = loads
        held: Charges = {}
        change: Charges = {}
        self._surplus: Charges = {}
        """What workloads hold now beyond what they will once they are replaced."""
        for load in loads:
            add_charges(held, load.held)
            add_charges(change, load.held, -1)
            if not load.occasional:
                add_charges(change, load.wanted)
                add_charges(
                    self._surplus,
                    {k: max(0, load.settled(k) - load.wanted.get(k, 0)) for k in load.held},
                )
        self.uses: dict[tuple[str, str], Use] = {}
        for quota in quotas:
            for key in sorted(filter(is_modelled, quota.terms.hard)):
                line = (quota.name, key)
                used = quota.used.get(key, held.get(line, 0) + (other or {}).get(line, 0))
                # The server's count can lag behind the pods.
                after = max(used, held.get(line, 0)) + change.get(line, 0)
                self.uses[line] = Use(quota.name, key, quota.terms.hard[key], used, after)
        self._takers: dict[tuple[str, str], list[Load]] = {}

    def refusing(self, pod: Charges) -> Iterator[Finding]:
        """Why one more such pod is refused now."""
        for line, amount in sorted(pod.items()):
            use = self.uses[line]
            if use.before + amount > use.hard:
                needed = max(use.before + amount, use.after)
                detail = (
                    f"{use.key}: a pod needs {_shown(use, amount)},"
                    f" and {_shown(use, use.before)} of"
                    f" {_shown(use, use.hard)} is used{self._who(line)}; {_raise(use, needed)},"
                    " or lower requests or replicas"
                )
                yield _finding(Check.QUOTA_EXCEEDED, "is refused by", use, detail, needed)

    def ahead(self, load: Load, only_largest: bool = False) -> list[Finding]:
        """Why its next pods or its next rollout won't fit.

        With `only_largest`, a full quota is reported on the workloads that take the most.
        """
        findings, full = [], False
        for line in sorted(load.wanted):
            use, wanted = self.uses[line], load.wanted[line]
            total = use.after + wanted * load.occasional
            grows = wanted > load.settled(line) or use.before > use.hard
            full |= total > use.hard
            if total > use.hard and (
                load.occasional or load in self._largest(line) or (grows and not only_largest)
            ):
                detail = (
                    f"{use.key}: the namespace needs {_shown(use, total)} of"
                    f" {_shown(use, use.hard)}"
                    f"{', with one run of it' * load.occasional}{self._who(line, load)};"
                    f" {_raise(use, total)}, or lower {self._what_to_lower(line, load)}"
                )
                findings.append(_finding(Check.QUOTA_EXCEEDED, "doesn't fit", use, detail, total))
        return findings if full else list(self._rollout(load))

    def ceiling(self, load: Load, autoscaler: Autoscaler) -> Iterator[Finding]:
        fitting = {}
        for line in load.each.keys() | load.wanted.keys():
            use, share = self.uses[line], -(-load.wanted.get(line, 0) // max(load.count, 1))
            if each := max(load.each.get(line, 0), share):
                fitting[line] = max(0, load.count + (use.hard - use.after) // each), each
        if not fitting:
            return
        line, (count, each) = min(fitting.items(), key=lambda entry: (entry[1], entry[0]))
        if count < autoscaler.maximum:
            use = self.uses[line]
            needed = use.after + (autoscaler.maximum - load.count) * each
            detail = (
                f'{use.key}: HorizontalPodAutoscaler "{autoscaler.name}" may ask for'
                f" {plural(autoscaler.maximum, 'replica')}, and {count:,} fit in"
                f" {_shown(use, use.hard)}; {_raise(use, needed)}, or set maxReplicas: {count}"
            )
            verb = "can't scale to its maximum in"
            yield _finding(Check.AUTOSCALER_ABOVE_QUOTA, verb, use, detail, needed)

    def _rollout(self, load: Load) -> Iterator[Finding]:
        template, count = load.template, load.count
        if not (template and template.rolling and count):
            return

        def excess(line: tuple[str, str], unavailable: int) -> int:
            use, new, wanted = self.uses[line], load.each[line], load.wanted.get(line, 0)
            old = load.held.get(line, 0) // load.running if load.running else new
            # Others that will shrink when they are replaced still hold their room meanwhile.
            surplus = self._surplus.get(line, 0) - max(0, load.settled(line) - wanted)
            others = use.after - wanted + surplus
            return others + peak(count, unavailable, old, new, load.running or None) - use.hard

        surge, unavailable = resolved(template, count)
        for line in sorted(line for line in load.each if excess(line, unavailable) > 0):
            use, more = self.uses[line], excess(line, unavailable)
            enough = unavailable_that_fits(
                count, lambda n: all(excess(k, n) <= 0 for k in load.each)
            )
            strategy = ""
            if enough is not None:
                surge_off = "maxSurge: 0 and " * (template.ref.kind == "DaemonSet")
                downtime = ", which stops all its pods for a moment" * (enough == count)
                strategy = f", or set {surge_off}maxUnavailable: {enough}{downtime}"
            detail = (
                f"{use.key}: with maxSurge {surge} and maxUnavailable {unavailable} of"
                f" {plural(count, 'replica')}, it can remove no old pod until a new one of"
                f" {_shown(use, load.each[line])} fits in {_shown(use, use.hard)};"
                f" {_raise(use, use.hard + more)}{strategy}"
            )
            verb = "can't finish a rollout in"
            yield _finding(Check.ROLLOUT_BLOCKED_BY_QUOTA, verb, use, detail, use.hard + more)

    def _largest(self, line: tuple[str, str]) -> list[Load]:
        if line not in self._takers:
            takers = (load for load in self._loads if load.wanted.get(line) and not load.occasional)
            self._takers[line] = heapq.nsmallest(
                _NAMED, takers, key=lambda load: (-load.wanted[line], load.title)
            )
        return self._takers[line]

    def _who(self, line: tuple[str, str], also: Load | None = None) -> str:
        use, takers = self.uses[line], self._largest(line)
        shares = [
            f"{load.title} {_shown(use, load.wanted[line])}"
            + (
                f" ({_shown(use, n)} of it from defaults)"
                if (n := load.from_defaults.get(line))
                else ""
            )
            for load in (*takers, *([also] if also and also not in takers else ()))
        ]
        return f"; the most is taken by {', '.join(shares)}" if shares else ""

    def _what_to_lower(self, line: tuple[str, str], load: Load) -> str:
        defaulted = any(found.from_defaults.get(line) for found in (load, *self._largest(line)))
        return f"{'the defaults, ' * defaulted}what they ask for or their replicas"


def _shown(use: Use, amount: int) -> str:
    return format_quota(use.key, amount)


def _raise(use: Use, needed: int) -> str:
    return f"raise the quota by {_shown(use, needed - use.hard)} to {_shown(use, needed)}"


def _finding(rule: Check, verb: str, use: Use, detail: str, needed: int) -> Finding:
    headline = f'{verb} ResourceQuota "{use.quota}"'
    found = Finding.of(rule, headline, detail, resource=use.key, wanted=needed, quota=use.quota)
    return replace(found, gaps=((use.key, needed - use.hard),))
