"""Which namespaces may be in each group."""

from collections.abc import Collection, Mapping

from resource_policy.core.budgets.limits import GroupLimits
from resource_policy.core.model.quotas import Group
from resource_policy.core.model.records import Namespace


class Groups:
    def __init__(self) -> None:
        self.limits: dict[Group, GroupLimits | None] = {}
        """What `State.limits` has worked out since the last change that bears on it."""
        self._labelled: dict[str, dict[str, list[str]]] = {}
        """Namespaces by the labels that have been asked for, and then by value."""

    def labelled(self, group: Group, namespaces: Mapping[str, Namespace]) -> Collection[str]:
        """Another policy may supply the quota of some of them."""
        if group.label not in self._labelled:
            index = self._labelled[group.label] = {}
            for name, namespace in namespaces.items():
                _refile(index, name, None, namespace.labels.get(group.label))
        return self._labelled[group.label].get(group.name, ())

    def on_namespace(self, name: str, *versions: Namespace | None) -> None:
        for label, index in self._labelled.items():
            _refile(index, name, *(v.labels.get(label) if v else None for v in versions))


def _refile(index: dict[str, list[str]], name: str, old: str | None, new: str | None) -> None:
    if old == new:
        return
    if old is not None and name in index.get(old, ()):
        index[old].remove(name)
        if not index[old]:
            del index[old]
    if new is not None:
        index.setdefault(new, []).append(name)
