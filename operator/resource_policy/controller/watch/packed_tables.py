"""Tables of records by namespace, of which those that aren't in use are kept packed.

Most of a large cluster is at rest at any moment. As a compressed pickle, a table takes a fraction
of its size as objects. Its records come back equal, but not as the same objects. The bytes never
leave the process.

Unrelated workloads often ask for the same resources. So up to some thousand PodResources stay
objects, which spares parsing, packing and judging equal ones again in each namespace.
"""

import io
import pickle
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from isal import isal_zlib
from msgspec import Struct

from resource_policy.core.model.resources import PodResources

T = TypeVar("T")
LARGE = 500
"""A table of this many records stays open, or a change would cost in proportion to its size."""
_MOST_CONTAINERS = 2000
_OPEN = 128
"""How many of the smaller tables stay open after their last use."""


_SAMPLE = 2048
_MOST_SHARED = 4096
_shared: WeakValueDictionary[int, PodResources] = WeakValueDictionary()


class _Packed(Struct, gc=False):
    data: bytes
    shared: tuple[PodResources, ...]
    """Those that `data` only refers to."""


class PackedTables(Mapping[str, dict[str, T]]):
    """A table that was read may be packed later, so a change must end in `set` or `put`."""

    def __init__(self, packing: bool = True) -> None:
        self._packing = packing
        self._sample = b""
        """The first table's pickle. The rest are small and alike, and are compressed against it."""
        self._tables: dict[str, dict[str, T] | _Packed] = {}
        self._open: OrderedDict[str, _Packed | None] = OrderedDict()
        """The last used comes last, each with its packed form for as long as that holds."""

    def __len__(self) -> int:
        return len(self._tables)

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __contains__(self, namespace: object) -> bool:
        return namespace in self._tables

    def __getitem__(self, namespace: str) -> dict[str, T]:
        table = self._tables[namespace]
        if isinstance(table, _Packed):
            opened: dict[str, T] = pickle.loads(
                isal_zlib.decompressobj(zdict=self._sample).decompress(table.data)
            )
            self._tables[namespace] = opened
            self._used(namespace, table)
            return opened
        if namespace in self._open:
            self._open.move_to_end(namespace)
        return table

    def within(self, namespace: str) -> Mapping[str, T]:
        return self[namespace] if namespace in self._tables else {}

    def set(self, namespace: str, name: str, record: T | None) -> None:
        """None removes a record that is there."""
        table = self[namespace] if namespace in self._tables else {}
        if record is None:
            del table[name]
        else:
            table[name] = record
        self.put(namespace, table)

    def put(self, namespace: str, table: dict[str, T]) -> None:
        if table:
            self._tables[namespace] = table
            self._used(namespace, None)
        else:
            self._tables.pop(namespace, None)
            self._open.pop(namespace, None)

    def take(self, namespace: str) -> dict[str, T]:
        """Remove a table, and return it."""
        table = self[namespace] if namespace in self._tables else {}
        self.put(namespace, {})
        return table

    def _used(self, namespace: str, packed: _Packed | None) -> None:
        if not self._packing:
            return
        self._open[namespace] = packed
        self._open.move_to_end(namespace)
        if len(self._open) > _OPEN:
            oldest, packed = self._open.popitem(last=False)
            if packed or _is_small(table := self._tables[oldest]):
                self._tables[oldest] = packed or self._pack(table)

    def _pack(self, table: object) -> _Packed:
        data, shared = _pickled(table)
        self._sample = self._sample or data[:_SAMPLE]
        deflater = isal_zlib.compressobj(1, memLevel=1, zdict=self._sample)
        return _Packed(deflater.compress(data) + deflater.flush(), shared)


def _pickled(table: object) -> tuple[bytes, tuple[PodResources, ...]]:
    shared = []

    def reduce(resources: PodResources) -> Any:
        if id(resources) not in _shared:
            if len(_shared) >= _MOST_SHARED or resources.bulky:
                return resources.__reduce__()
            _shared[id(resources)] = resources
        shared.append(resources)
        return _shared_resources, (id(resources),)

    pickler = pickle.Pickler(stream := io.BytesIO())
    pickler.dispatch_table = {PodResources: reduce}
    pickler.dump(table)
    return stream.getvalue(), tuple(shared)


def _shared_resources(key: int) -> PodResources:
    return _shared[key]


def _is_small(table: dict[str, T] | _Packed) -> bool:
    """Thousands of containers take as long to pack as thousands of records."""
    if isinstance(table, _Packed) or len(table) >= LARGE:
        return False
    shapes = (getattr(record, "resources", None) for record in table.values())
    return sum(len(resources.containers) for resources in shapes if resources) < _MOST_CONTAINERS
