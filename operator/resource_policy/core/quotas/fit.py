"""A namespace's workloads beside its quotas: which of them won't fit, and what mends that."""

import heapq
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.api.quota import device_of, format_quota, in_bytes, quota_words
from resource_policy.core.apiserver.quota import is_modelled
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, plural, some_names
from resource_policy.core.model.quotas import Autoscaler, Quota, SharedBudget, quota_title
from resource_policy.core.quotas.rollouts import peak, resolved, unavailable_that_fits
from resource_policy.core.quotas.usage import (
    Charges,
    Leaving,
    QuotaUsage,
    add_charges,
    charges,
    larger,
)

_NAMED = 3
_FEWER = {"count/pods": "have fewer pods; finished ones count too, which the key pods leaves out"}


class QuotaLine(Struct, frozen=True, kw_only=True):
    """One line of one quota."""

    quota: str
    key: str
    hard: int
    before: int
    after: int
    """Once all pods are replaced."""
    drawn_on: bool = True
    """Whether any pod is or will be charged for it."""
    budget: SharedBudget | None = None
    """If it is set, the amounts are those of the whole group."""
    spare_now: int = 0
    spare_after: int = 0
    supply: int = 0
    """How many of such devices all nodes have, if that is known."""

    @property
    def limit_now(self) -> int:
        """Up to which this namespace's pods are admitted. In a group, it can be above `hard`."""
        return self.hard + self.spare_now

    @property
    def limit(self) -> int:
        """The same for `after`."""
        return self.hard + self.spare_after


class QuotaFit:
    def __init__(
        self,
        quotas: Iterable[Quota],
        usages: Sequence[QuotaUsage],
        other: Charges | None = None,
        leaving: Leaving = (),
        devices: Amounts = NOTHING,
    ) -> None:
        """`other` is what exists beside the usages, for lines that the server hasn't counted."""
        self._quotas, self._usages, self._leaving = tuple(quotas), usages, leaving
        self._freed: Charges = {}
        for _, pod in leaving:
            add_charges(self._freed, pod)
        held: Charges = {}
        change: Charges = {}
        kept: Charges = {}
        self._surplus: Charges = {}
        """What workloads hold now beyond what they will once they are replaced."""
        for usage in usages:
            add_charges(held, usage.held)
            add_charges(change, usage.held, -1)
            add_charges(change, usage.left_behind or {})
            add_charges(kept, usage.kept_today)
            if not usage.occasional:
                add_charges(change, usage.wanted)
                add_charges(
                    self._surplus,
                    {k: max(0, usage.settled(k) - usage.wanted.get(k, 0)) for k in usage.held},
                )
        wanted = {line for usage in usages for line in usage.each}
        self.uses: dict[tuple[str, str], QuotaLine] = {}
        for quota in self._quotas:
            for key in sorted(filter(is_modelled, quota.terms.hard)):
                line = (quota.name, key)
                freed = self._freed.get(line, 0)
                used = quota.used.get(key, held.get(line, 0) + freed + (other or {}).get(line, 0))
                # A pod is no longer charged once its grace period is over.
                freed = self._freed[line] = min(freed, max(0, used - held.get(line, 0)))
                # The server's count can lag behind the pods.
                after = max(used - freed, held.get(line, 0)) + change.get(line, 0)
                # The finished pods that are counted already are taken for the kept ones.
                after -= min(kept.get(line, 0), max(0, used - freed - held.get(line, 0)))
                spare_now, spare_after = _spare(quota, key, used)
                used += quota.others.used.get(key, 0)
                self.uses[line] = QuotaLine(
                    quota=quota.name,
                    key=key,
                    hard=quota.terms.hard[key],
                    before=used,
                    after=after + quota.others.wanted.get(key, 0),
                    drawn_on=bool(used) or line in wanted,
                    budget=quota.budget,
                    spare_now=spare_now,
                    spare_after=spare_after,
                    supply=devices.get(device_of(key) or "", 0),
                )
        self._takers: dict[tuple[str, str], list[QuotaUsage]] = {}
        self._surges: Charges = {}
        self._kept: dict[tuple[str, str], tuple[int, str]] = {}
        self._named: dict[tuple[str, str], str] = {}

    def refusing(self, pod: Charges, usages: Sequence[QuotaUsage]) -> Iterator[Finding]:
        """Why one more such pod, of a workload tree with these usages, is refused now."""
        for line, amount in sorted(pod.items()):
            use = self.uses[line]
            if use.before + amount > use.limit_now and not self._will_fit(line, amount):
                run = max((n.wanted.get(line, 0) for n in usages if n.occasional), default=0)
                needed = max(use.before - self._freed.get(line, 0) + amount, use.after + run)
                asked = (
                    ""
                    if use.key.endswith("pods")
                    else f"a pod needs {_with_unit(use, amount)}, and "
                )
                detail = (
                    f"{use.key}: {asked}{_shown(use, use.before)} of"
                    f" {_with_unit(use, use.hard)} is used{self._who(line)}; {_raise(use, needed)}"
                    f"{self._or_with_surge(line, needed)},"
                    f" or {_FEWER.get(use.key, 'lower requests or replicas')}"
                )
                yield _finding(Check.QUOTA_EXCEEDED, "is refused by", use, detail, needed)

    def briefly_full(self, pod: Charges, surge: bool = False) -> tuple[Finding, ...]:
        """Why such a pod is refused now, if all the room that it lacks is about to come back.

        With `surge`, it is an extra pod of a rollout that can go on without it.
        """
        found = []
        for line, amount in sorted(pod.items()):
            if (use := self.uses.get(line)) is None or use.before + amount <= use.limit_now:
                continue
            freed = self._freed.get(line, 0)
            if use.after > use.limit or not (surge or self._will_fit(line, amount)):
                return ()
            why = "its rollout goes on as old pods end, so the quota needn't be raised"
            if freed:
                why = (
                    f"Terminating pods hold {_with_unit(use, freed)} ({self._holders(line)});"
                    " wait for them to end, or mend their node if it is lost; the quota needn't"
                    " change"
                )
            detail = (
                f"{use.key}: {_shown(use, use.before)} of {_with_unit(use, use.hard)} is used;"
                f" {why}"
            )
            headline = f"waits for room in {_title(use)}"
            found.append(
                Finding.of(
                    Check.QUOTA_BRIEFLY_FULL, headline, detail, resource=use.key, quota=use.quota
                )
            )
        return tuple(found)

    def ahead(self, usage: QuotaUsage, only_largest: bool = False) -> list[Finding]:
        """Why its next pods or its next rollout won't fit.

        With `only_largest`, a full quota is reported on the workloads that take the most.
        """
        findings, full = [], False
        for line in sorted(usage.wanted):
            use, wanted = self.uses[line], usage.wanted[line]
            total = max(getattr(use, when) for when in usage.beside) + (
                wanted if usage.occasional else 0
            )
            total += (usage.turn or {}).get(line, 0)
            over = use.before - self._freed.get(line, 0) > use.limit_now
            grows = wanted > usage.settled(line) or over
            full |= total > use.limit
            if total > use.limit and (
                usage.occasional or usage in self._largest(line) or (grows and not only_largest)
            ):
                whole = "group" if use.budget else "namespace"
                detail = (
                    f"{use.key}: the {whole} needs {_shown(use, total)} of"
                    f" {_with_unit(use, use.hard)}"
                    f"{', with one run of it' if usage.occasional else ''}{self._who(line, usage)};"
                    f" {_raise(use, total)}{self._or_with_surge(line, total)},"
                    f" or {self._what_to_lower(line, usage)}"
                )
                findings.append(_finding(Check.QUOTA_EXCEEDED, "doesn't fit", use, detail, total))
        return findings if full else list(self._rollout(usage))

    def ceiling(self, usage: QuotaUsage, autoscaler: Autoscaler) -> Iterator[Finding]:
        """Why its autoscaler's maximum won't fit, or leaves no room for a rollout."""
        template, most = usage.template, autoscaler.maximum
        claims = charges(self._quotas, None, template.claims if template else ())
        each = larger(usage.each, claims)
        fitting = {
            line: max(0, usage.count + (self.uses[line].limit - self.uses[line].after) // amount)
            for line, amount in each.items()
        }
        if not fitting:
            return

        def at_once(replicas: int) -> int:
            """A rollout that may remove no pod first needs room for one more."""
            stuck = template and template.rolling and not resolved(template, replicas)[1]
            return replicas + bool(stuck)

        line = min(fitting, key=lambda line: (fitting[line], line))
        use, count = self.uses[line], fitting[line]
        if count >= at_once(most) or count == most == usage.count:
            return  # In the latter case its rollout is stuck already, which is an error.
        needed = use.after + (at_once(most) - usage.count) * each[line]
        safe = count - (at_once(count) > count)
        field = "maxReplicaCount" if autoscaler.keda else "maxReplicas"
        lower = f", or set {field}: {safe}" if safe >= max(1, autoscaler.minimum) else ""
        said = f"{use.key}: {autoscaler.title} may ask for {plural(most, 'replica')}"
        if count < most:
            rule, verb = Check.AUTOSCALER_ABOVE_QUOTA, "can't scale to its maximum in"
            said += f", and {count:,} fit in {_with_unit(use, use.hard)}"
        else:
            rule, verb = Check.ROLLOUT_BLOCKED_AT_MAXIMUM, "couldn't roll out at its maximum in"
            said += (
                f", which leave no room in {_with_unit(use, use.hard)} for a rollout's"
                " first new pod"
            )
            lower += ", or set maxUnavailable: 1"
        yield _finding(rule, verb, use, f"{said}; {_raise(use, needed)}{lower}", needed)

    def _rollout(self, usage: QuotaUsage) -> Iterator[Finding]:
        template, count = usage.template, usage.count
        if not (template and template.rolling and count):
            return

        def excess(line: tuple[str, str], unavailable: int) -> int:
            use, new, wanted = self.uses[line], usage.each[line], usage.wanted.get(line, 0)
            old = usage.held.get(line, 0) // usage.running if usage.running else new
            # Others that will shrink when they are replaced still hold their room meanwhile.
            surplus = self._surplus.get(line, 0) - max(0, usage.settled(line) - wanted)
            others = use.after - wanted + surplus
            return others + peak(count, unavailable, old, new, usage.running or None) - use.limit

        surge, unavailable = resolved(template, count)
        for line in sorted(line for line in usage.each if excess(line, unavailable) > 0):
            use = self.uses[line]
            more = excess(line, unavailable) + use.spare_after
            if in_bytes(use.key) and more % 1000**2 and more % (1024 * 1000):
                more += -(use.hard + more) % (2**20 * 1000)  # Pods of two sizes have an odd mean.
            enough = unavailable_that_fits(
                count, lambda n: all(excess(k, n) <= 0 for k in usage.each)
            )
            strategy = ""
            if enough is not None:
                surge_off = "maxSurge: 0 and " if template.ref.kind == "DaemonSet" else ""
                downtime = ", which stops all its pods for a moment" if enough == count else ""
                strategy = f", or set {surge_off}maxUnavailable: {enough}{downtime}"
            size = "" if use.key.endswith("pods") else f" of {_with_unit(use, usage.each[line])}"
            detail = (
                f"{use.key}: its rollout has to add a pod{size}"
                f" before it may remove an old one ({plural(count, 'replica')}, maxSurge {surge},"
                f" maxUnavailable {unavailable}), and the quota of {_with_unit(use, use.hard)} has"
                f" no room for that{_elsewhere(use)};"
                f" {_raise(use, use.hard + more)}{strategy}"
            )
            verb = "can't finish a rollout in"
            yield _finding(Check.ROLLOUT_BLOCKED_BY_QUOTA, verb, use, detail, use.hard + more)

    def _will_fit(self, line: tuple[str, str], amount: int) -> bool:
        """Once its Terminating pods have ended."""
        use = self.uses[line]
        now = use.before - self._freed.get(line, 0) + amount
        return now <= use.limit_now and use.after <= use.limit

    def _or_with_surge(self, line: tuple[str, str], total: int) -> str:
        """A quota that just holds them all stops a rollout that has to add a pod first."""
        if line not in self._surges:
            self._surges[line] = max(
                (
                    usage.each.get(line, 0)
                    for usage in self._usages
                    if usage.count and usage.template and usage.template.rolling
                    if not resolved(usage.template, usage.count)[1]
                ),
                default=0,
            )
        use, pod = self.uses[line], self._surges[line]
        ample = _enough(use, use.after + pod) if pod and use.after + pod > total else None
        return f" ({_with_unit(use, ample)} with room for a rollout)" if ample else ""

    def _largest(self, line: tuple[str, str]) -> list[QuotaUsage]:
        if line not in self._takers:
            takers = (
                usage for usage in self._usages if usage.wanted.get(line) and not usage.occasional
            )
            self._takers[line] = heapq.nsmallest(
                _NAMED, takers, key=lambda usage: (-usage.wanted[line], usage.title)
            )
        return self._takers[line]

    def _who(self, line: tuple[str, str], also: QuotaUsage | None = None) -> str:
        use, takers = self.uses[line], self._largest(line)
        shares = [
            f"{usage.title} with {_with_unit(use, usage.wanted[line])}"
            + (
                f" ({_with_unit(use, n)} of it from defaults)"
                if (n := usage.from_defaults.get(line))
                else ""
            )
            for usage in (*takers, *([also] if also and also not in takers else ()))
        ]
        most = f"; the most {'here ' if use.budget else ''}is taken by {', '.join(shares)}"
        return _elsewhere(use) + (most if shares else "") + self._history(line)

    def _history(self, line: tuple[str, str]) -> str:
        if line not in self._kept:
            kept = (
                (u.left_behind.get(line, 0), u.title)
                for u in self._usages
                if u.left_behind and u.ref.kind == "CronJob"
            )
            self._kept[line] = max(kept, default=(0, ""))
        amount, title = self._kept[line]
        words = f"{title} keeps {_with_unit(self.uses[line], amount)} of finished runs"
        return f"; {words}, by its successfulJobsHistoryLimit" if amount else ""

    def _what_to_lower(self, line: tuple[str, str], usage: QuotaUsage) -> str:
        defaulted = any(found.from_defaults.get(line) for found in (usage, *self._largest(line)))
        words = f"lower {'the defaults, ' if defaulted else ''}what they ask for or their replicas"
        return _FEWER.get(line[1], words)

    def _holders(self, line: tuple[str, str]) -> str:
        if line not in self._named:
            self._named[line] = some_names(sorted(n for n, pod in self._leaving if line in pod))
        return self._named[line]


def _spare(quota: Quota, key: str, used: int) -> tuple[int, int]:
    """How far beyond the total its group may go without harm to this namespace: now, and later.

    It always gets its reservation, and the room of its running pods is held for it.
    """
    if not quota.budget:
        return 0, 0
    hard, reserved = quota.terms.hard[key], quota.budget.reserved.get(key, 0)
    now, later = quota.others.used.get(key, 0), quota.others.wanted.get(key, 0)
    sure = max(reserved, min(used, hard - now))
    spare_now = max(0, reserved + now - hard) if reserved else 0
    spare_after = max(0, sure + later - hard) if sure else 0
    return spare_now, spare_after


def _shown(use: QuotaLine, amount: int) -> str:
    return format_quota(use.key, amount)


def _with_unit(use: QuotaLine, amount: int) -> str:
    return quota_words(use.key, amount)


def _elsewhere(use: QuotaLine) -> str:
    """What the rest of its group takes."""
    if not (use.budget and (amount := use.budget.others.most(use.key))):
        return ""
    members = ((-take.most(use.key), name) for name, take in (use.budget.members or {}).items())
    largest = heapq.nsmallest(_NAMED, (m for m in members if m[0] and m[1] != use.budget.home))
    named = ", ".join(f"{name} with {_with_unit(use, -taken)}" for taken, name in largest)
    words = f"; other namespaces take {_with_unit(use, amount)}"
    if use.budget.idle.wanted.get(use.key, 0) > 0:
        words += " with their reservations"
    if held := use.budget.held.get(use.key):
        words += f", and {_shown(use, held)} is held for their pods that are being replaced"
    return f"{words} ({named})" if named else words


def _title(use: QuotaLine) -> str:
    return quota_title(use.quota, use.budget)


def _enough(use: QuotaLine, needed: int) -> int | None:
    """The `hard` that has room for this much. None if reservations would take any."""
    return use.budget.total_for(use.key, needed) if use.budget else needed


def _raise(use: QuotaLine, needed: int) -> str:
    if (hard := _enough(use, needed)) is None:
        return "lower the percentages that are reserved for the others, which take all of any total"
    what = "max" if use.quota == names.MEMBER_MAX else "quota"
    words = f"raise the {what} by {_shown(use, hard - use.hard)} to {_with_unit(use, hard)}"
    if 0 < use.supply < needed:
        return f"all nodes together have only {_shown(use, use.supply)}, so add nodes and {words}"
    if device_of(use.key) and not use.supply:
        words += " if the nodes have that many"
    return words if hard == needed else f"{words}, as reservations grow with it"


def _finding(rule: Check, verb: str, use: QuotaLine, detail: str, needed: int) -> Finding:
    headline = f"{verb} {_title(use)}"
    found = Finding.of(
        rule, headline, detail, resource=use.key, wanted=_enough(use, needed), quota=use.quota
    )
    return replace(found, gaps=((use.key, needed - use.hard),))
