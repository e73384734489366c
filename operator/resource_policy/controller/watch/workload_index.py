"""The workloads of all kinds in each namespace, by UID, as owner references name them."""

from collections.abc import Iterator, Mapping, Sequence

from resource_policy.controller.watch.informer import Informer
from resource_policy.controller.watch.packed_tables import LARGE
from resource_policy.core.model.records import Workload


class WorkloadIndex(Mapping[str, dict[str, Workload]]):
    """A small namespace's table is made when it is asked for, and a large one's is kept."""

    def __init__(self, informers: Sequence[Informer[Workload]]) -> None:
        self._informers = informers
        self._kept: dict[str, dict[str, Workload]] = {}

    def __getitem__(self, namespace: str) -> dict[str, Workload]:
        if (table := self._kept.get(namespace)) is None:
            table = {
                w.ref.uid: w
                for informer in self._informers
                for w in informer.within(namespace).values()
            }
            if len(table) >= LARGE:
                self._kept[namespace] = table
        if not table:
            raise KeyError(namespace)
        return table

    def __iter__(self) -> Iterator[str]:
        return iter({namespace for informer in self._informers for namespace in informer.records})

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def on_change(self, namespace: str, _: str, old: Workload | None, new: Workload | None) -> None:
        if (table := self._kept.get(namespace)) is None:
            return
        if old:
            table.pop(old.ref.uid, None)
        if new:
            table[new.ref.uid] = new
        if len(table) < LARGE // 2:
            del self._kept[namespace]
