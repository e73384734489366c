"""The one way from a Snapshot to its findings."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from resource_policy.api import names
from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.core.budgets.limits import GroupLimits, limits_under, sum_of
from resource_policy.core.budgets.totals import GroupTotals, at_least, totals_of, use_of, with_held
from resource_policy.core.evaluate.namespace import NamespaceEvaluation
from resource_policy.core.evaluate.pending import Nodes, Wait, waits
from resource_policy.core.evaluate.rules import Desired, desired_in, rules_in
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.quotas import Group, SharedBudget
from resource_policy.core.model.snapshot import Snapshot
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.scheduler.layout import Layout

_REMEMBERED = 1024


class Evaluation:
    """It works out a namespace when that is asked for, so few need be in memory at once."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._desired: dict[str, Desired] = {}
        self._totals: dict[Group, GroupTotals] = {}
        self._labelled: dict[str, dict[str | None, list[str]]] = {}

    def of(self, name: str) -> NamespaceEvaluation:
        return self._under(name, self.rules(name))

    def alone(self, name: str) -> NamespaceEvaluation:
        """As if no other namespace took any of its budget, which spares evaluating those."""
        return self._under(name, self.rules_alone(name))

    def desired(self, name: str) -> Desired:
        if name not in self._desired:
            if len(self._desired) == _REMEMBERED:
                self._desired.clear()
            self._desired[name] = desired_in(self.snapshot, name)
        return self._desired[name]

    def rules_alone(self, name: str) -> NamespaceRules:
        return rules_in(self.snapshot, name, self.desired(name))

    def rules(self, name: str) -> NamespaceRules:
        rules, snapshot = self.rules_alone(name), self.snapshot
        if not (group := rules.group):
            return rules
        told = self.told(name)
        if snapshot.live and snapshot.unread.groups:
            return rules.sharing(told or SharedBudget(group=group))
        counted = self.totals(group).budget(name, named=True)
        held = snapshot.held_room.get(name, NOTHING)
        return rules.sharing(at_least(counted, told) if told else with_held(counted, held))

    def told(self, name: str) -> SharedBudget | None:
        """The operator's last word on what the rest of its group takes."""
        view = self.snapshot.applied.get(name)
        told = view.budget if view else None
        return told if told and told.group == self.desired(name).group else None

    def limits(self, group: Group) -> GroupLimits:
        if group.label not in self._labelled:
            index = self._labelled[group.label] = {}
            for name, home in sorted(self.snapshot.namespaces.items()):
                index.setdefault(home.labels.get(group.label), []).append(name)
        each = ((name, self.desired(name)) for name in self._labelled[group.label][group.name])
        return limits_under({n: h for n, d in each if d.group == group and (h := d.quota.holder)})

    def totals(self, group: Group) -> GroupTotals:
        if group not in self._totals:
            limits = self.limits(group)
            uses = {
                member.name: use_of(member.rules.managed, member.quota_lines)
                for member in map(self.alone, limits.members)
                if member.rules.group and member.rules.managed
            }
            self._totals[group] = totals_of(group, limits, uses)
        return self._totals[group]

    def notes(self, namespaces: Iterable[str]) -> list[Finding]:
        """What could not be read, of all that bears on these."""
        snapshot = self.snapshot
        detail = "you may not read them, and the operator hasn't said what they take of the budget"
        partial = namespaces if snapshot.live and snapshot.unread.groups else ()
        groups = (self.desired(name).group for name in partial if not self.told(name))
        return [
            *snapshot.unread.notes,
            *(
                Finding.of(
                    Check.GROUP_NOT_WHOLE,
                    f"the other namespaces of {group.title} were not counted",
                    detail,
                    subject=group.title,
                )
                for group in filter(None, groups)
            ),
        ]

    def missing(self, name: str) -> Iterator[tuple[str, str]]:
        """The policy and the kind of each managed object that a namespace should have and lacks."""
        snapshot, selection = self.snapshot, self.desired(name).selection
        if snapshot.namespaces[name].terminating or snapshot.unread.quotas:
            return
        for kind, policy, present in (
            ("LimitRange", selection.winner, snapshot.limit_ranges.get(name, {}).get(names.OWNED)),
            (
                "ResourceQuota",
                selection.quota_winner,
                snapshot.quotas.get(name, {}).get(names.OWNED),
            ),
        ):
            if policy and not (present and present.ours):
                yield policy.name, kind

    def waits(self, name: str) -> Iterator[Wait]:
        pods, workloads = self.snapshot.pods.get(name, {}), self.snapshot.workloads.get(name, {})
        if any(pod.rejection for pod in pods.values()):
            yield from waits(pods, workloads, self._nodes)

    @cached_property
    def layout(self) -> Layout | None:
        """None unless all nodes and pods were read."""
        unread = self.snapshot.nodes is None or self.snapshot.every_pod is None
        return None if unread else Layout(self.snapshot)

    @cached_property
    def _nodes(self) -> Nodes | None:
        return Nodes(self.layout) if self.layout else None

    @cached_property
    def as_read(self) -> "Evaluation":
        return Evaluation(self.snapshot.as_read) if self.snapshot.as_read else self

    @cached_property
    def _devices(self) -> Amounts:
        return sum_of(self.snapshot.node_sizes)

    def _under(self, name: str, rules: NamespaceRules) -> NamespaceEvaluation:
        changed = self.as_read is not self and name in self.as_read.snapshot.namespaces
        as_read = self.as_read.rules_alone(name) if changed else rules
        return NamespaceEvaluation(self.snapshot, name, rules, as_read, self._devices)


def evaluate(snapshot: Snapshot) -> Evaluation:
    return Evaluation(snapshot)
