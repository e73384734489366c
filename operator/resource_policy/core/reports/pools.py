"""What each pool of nodes has and what is requested there, beside what quotas have promised."""

from collections.abc import Iterable

from msgspec import Struct

from resource_policy.api.quantity import Amounts
from resource_policy.api.quota import device_of
from resource_policy.api.resource_names import is_extended
from resource_policy.core.budgets.limits import sum_of
from resource_policy.core.model.placement import Node
from resource_policy.core.model.resources import CPU_AND_MEMORY
from resource_policy.core.model.snapshot import Snapshot
from resource_policy.core.policy.budget_terms import budget_of

NO_POOL = "(no pool label)"


class Pool(Struct, frozen=True, kw_only=True):
    name: str
    nodes: int
    down: int
    """Of those. They count in neither amount."""
    allocatable: Amounts
    requested: Amounts | None
    """None for a user who may not list all pods."""


class Promised(Struct, frozen=True, kw_only=True):
    amounts: Amounts
    uncapped: int
    """The namespaces that have pods, and no cap on CPU or none on memory."""


def pools_of(snapshot: Snapshot, label: str | None) -> list[Pool]:
    """By that label, or else by the one that their provider sets. The largest comes first."""
    nodes, pods = snapshot.nodes or {}, snapshot.every_pod
    pool_of = {
        name: (node.labels.get(label, "") if label else node.pool) or NO_POOL
        for name, node in nodes.items()
    }
    asked: dict[str, list[Amounts]] = {}
    for pod in (pod for own in (pods or {}).values() for pod in own.values()):
        if pod.node and pod.node in nodes and not nodes[pod.node].down:
            asked.setdefault(pool_of[pod.node], []).append(pod.requests)
    members: dict[str, list[Node]] = {}
    for name, node in nodes.items():
        members.setdefault(pool_of[name], []).append(node)
    found = (
        Pool(
            name=pool,
            nodes=len(own),
            down=sum(bool(node.down) for node in own),
            allocatable=_shown(sum_of(node.allocatable for node in own if not node.down)),
            requested=None if pods is None else _shown(sum_of(asked.get(pool, ()))),
        )
        for pool, own in members.items()
    )
    return sorted(found, key=lambda pool: (-pool.allocatable["cpu"], pool.name))


def promised_in(snapshot: Snapshot) -> Promised:
    """A shared budget counts once, at its total."""
    caps, uncapped = dict[object, Amounts](), 0
    for name, home in snapshot.namespaces.items():
        quotas = [q for q in snapshot.quotas.get(name, {}).values() if not q.quota.terms.conditions]
        own = tightest(quota.quota.terms.hard for quota in quotas)
        uncapped += bool(snapshot.pods.get(name)) and not own.keys() >= {*CPU_AND_MEMORY}
        if budget := next(filter(None, map(budget_of, quotas)), None):
            label, total = budget
            caps[label, home.labels.get(label)] = tightest([total])
        else:
            caps[name] = own
    return Promised(amounts=sum_of(caps.values()), uncapped=uncapped)


def tightest(hards: Iterable[Amounts]) -> Amounts:
    """By resource, the lowest cap on requests of CPU, memory or a device."""
    found: dict[str, int] = {}
    for key, amount in (line for hard in hards for line in hard.items()):
        if (name := key.removeprefix("requests.")) in CPU_AND_MEMORY or device_of(key):
            found[name] = min(amount, found.get(name, amount))
    return Amounts(found)


def _shown(amounts: Amounts) -> Amounts:
    devices = {name: amount for name, amount in amounts.items() if is_extended(name) and amount}
    return Amounts({name: amounts.get(name, 0) for name in CPU_AND_MEMORY} | devices)
