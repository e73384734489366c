"""`resource-policy import`: policies that say what today's LimitRanges and quotas say."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.core.changes.change import LIMIT_RANGE, QUOTA, Object
from resource_policy.core.importers.built_in import Taken, policies_for, take_over
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import some_names
from resource_policy.core.policy.warnings.policies import MANY_POLICIES
from resource_policy.kube.decode import kinds
from resource_policy.kube.decode.managers import Managers
from resource_policy.kube.load.cluster import Cluster
from resource_policy.kube.load.policies import every_policy, outline
from resource_policy.kube.load.scope import NamespaceScope

_STEM = "imported"
_Managers = Mapping[str, Managers]


@dataclass(frozen=True, kw_only=True)
class Imported:
    policies: list[dict[str, Any]]
    replaced: dict[str, list[Object]]
    """By namespace."""
    notes: list[str]
    commands: list[str]
    """To run once the policies are applied."""


def import_policies(cluster: Cluster, scope: NamespaceScope) -> Imported:
    managers, snapshot = (
        {LIMIT_RANGE: Managers(), QUOTA: Managers()},
        outline(cluster, scope, with_policies=False),
    )
    within = None if scope.everywhere else snapshot.namespaces
    snapshot = replace(
        snapshot,
        policies=every_policy(cluster),
        limit_ranges=cluster.list(kinds.LIMIT_RANGES, within, managers[LIMIT_RANGE]),
        quotas=cluster.list(kinds.QUOTAS, within, managers[QUOTA]),
    )
    homes = sorted(name for name, home in snapshot.namespaces.items() if not home.terminating)
    taken = {name: take_over(snapshot, name) for name in homes}
    policies = policies_for(taken, "-".join((_STEM, *scope.names[:1])), snapshot.policies)
    for policy in policies if len(policies) >= MANY_POLICIES else ():
        policy["metadata"]["labels"] = {names.ADMISSION_LABEL: "none"}
    unread = (note.message for note in cluster.notes if note.rule != Check.VERSION_NOT_TESTED)
    return Imported(
        policies=policies,
        replaced={name: found.replaced for name, found in taken.items() if found.replaced},
        notes=[*unread, *_notes(taken, managers)],
        commands=[*_commands(taken, managers, [policy["metadata"]["name"] for policy in policies])],
    )


def _notes(taken: Mapping[str, Taken], managers: _Managers) -> Iterator[str]:
    """Each once, with all its namespaces."""
    homes: dict[tuple[str, str], list[str]] = {}
    for home, found in taken.items():
        for (kind, name), why in found.left:
            homes.setdefault((f"Not imported: {kind}/{name}", f"stays: {why}"), []).append(home)
        for kind, name in found.replaced:
            if manager := managers[kind].found.get((home, name)):
                advice = f"is kept by {manager}, which would put it back; remove it there"
                homes.setdefault((f"Careful: {kind}/{name}", advice), []).append(home)
    for (what, words), found_in in homes.items():
        yield f"{what} in {some_names(found_in, len(found_in))} {words}."


def _commands(
    taken: Mapping[str, Taken], managers: _Managers, policies: list[str]
) -> Iterator[str]:
    replaced = {home: found.replaced for home, found in taken.items()}
    for home, objects in replaced.items():
        if own := [f"{kind}/{name}" for kind, name in objects if name == names.OWNED]:
            label = f"{names.MANAGED_BY_LABEL}={names.OPERATOR}"
            yield f"kubectl label --overwrite -n {home} {' '.join(own)} {label}"
    listed = " ".join(f"{names.SHORT_NAME}/{name}" for name in policies)
    yield f"kubectl wait --for=condition=Ready --timeout=10m {listed}"
    for home, objects in replaced.items():
        unkept = (o for o in objects if (home, o[1]) not in managers[o[0]].found)
        if old := [f"{kind}/{name}" for kind, name in unkept if name != names.OWNED]:
            yield f"kubectl delete -n {home} {' '.join(old)}"
