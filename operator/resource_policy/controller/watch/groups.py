"""What the namespaces that share a budget want, and what each group takes in all."""

from collections.abc import Collection, Mapping

from msgspec import Struct

from resource_policy.api.quantity import Amounts
from resource_policy.core.model.quotas import Group, Pool, Take, Want
from resource_policy.core.model.records import Namespace, ResourceQuota
from resource_policy.core.quotas.takes import added_up, without


class Tally(Struct, frozen=True, gc=False):
    total: Amounts
    takes: Mapping[str, Take]
    whole: Take
    tight: bool
    """Whether a change in one namespace can change the review of another."""


class Groups:
    def __init__(self) -> None:
        self.wants: dict[str, Want] = {}
        self.tallies: dict[Group, Tally] = {}
        self._labelled: dict[str, dict[str, list[str]]] = {}
        """Namespaces by the labels that have been asked for, and then by value."""
        self._marked: dict[str, list[str]] = {}

    def labelled(self, group: Group, namespaces: Mapping[str, Namespace]) -> Collection[str]:
        """Another policy may supply the quota of some of them."""
        if group.label not in self._labelled:
            index = self._labelled[group.label] = {}
            for name, namespace in namespaces.items():
                _refile(index, name, None, namespace.labels.get(group.label))
        return self._labelled[group.label].get(group.name, ())

    def marked(self, group: Group) -> Collection[str]:
        """The namespaces in which a quota has its mark, and has not been orphaned."""
        return self._marked.get(group.mark, ())

    def on_namespace(self, name: str, *versions: Namespace | None) -> None:
        for label, index in self._labelled.items():
            _refile(index, name, *(v.labels.get(label) if v else None for v in versions))

    def on_quota(self, namespace: str, *versions: ResourceQuota | None) -> None:
        marks = (v.budget if v and v.budget and v.ours and v.policy else None for v in versions)
        _refile(self._marked, namespace, *marks)

    def tally(self, group: Group, total: Amounts, members: Collection[str]) -> Tally:
        wants = {name: self.wants[name] for name in members if name in self.wants}
        takes = {name: want.take for name, want in wants.items()}
        whole = added_up(takes.values())
        tight = any(
            peak + others.most(key) > total.get(key, peak)
            for want in wants.values()
            for others in [without(whole, want.take)]
            for key, peak in want.peak.items()
        )
        found = self.tallies[group] = Tally(total, takes, whole, tight)
        return found

    def pool(self, group: Group, namespace: str) -> Pool:
        if (tally := self.tallies.get(group)) is None:
            return Pool(group)
        return Pool(group, without(tally.whole, tally.takes.get(namespace, Take())))


def _refile(index: dict[str, list[str]], name: str, old: str | None, new: str | None) -> None:
    if old == new:
        return
    if old is not None and name in index.get(old, ()):
        index[old].remove(name)
        if not index[old]:
            del index[old]
    if new is not None:
        index.setdefault(new, []).append(name)
