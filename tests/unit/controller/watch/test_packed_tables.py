import json
import weakref

import pytest

from resource_policy.controller.watch.packed_tables import LARGE, PackedTables
from resource_policy.controller.watch.state import State
from tests.lab import objects
from tests.records import record


def crowd(packed_tables):
    for number in range(1000):
        packed_tables.set(f"other-{number}", "a", number)


@pytest.mark.parametrize(("size", "stays_open"), [(1, False), (LARGE - 1, False), (LARGE, True)])
def test_only_a_large_table_keeps_its_objects_while_it_is_not_used(size, stays_open):
    manifest, packed_tables = objects.pod("ns", "p", labels={"size": str(size)}), PackedTables()
    packed_tables.put("ns", dict.fromkeys(map(str, range(size)), record(manifest)))
    profile = weakref.ref(packed_tables["ns"]["0"].profile)
    crowd(packed_tables)
    assert (profile() is not None) == stays_open
    assert list(packed_tables["ns"].values()) == [record(manifest)] * size


def test_a_change_to_a_table_that_was_packed_outlives_its_next_packing():
    packed_tables = PackedTables()
    for name, value in (("a", 1), ("b", 2), ("a", None)):
        packed_tables.set("ns", name, value)
        crowd(packed_tables)
    assert packed_tables["ns"] == {"b": 2}
    packed_tables.set("ns", "b", None)
    assert ("ns" in packed_tables, packed_tables.within("ns")) == (False, {})


def test_workloads_are_found_by_uid_as_their_namespace_grows_and_shrinks():
    state, expected = State(60), {}
    informer = state.workload_informers[0]
    informer.listeners = [state.workloads.on_change]
    made = [objects.workload("Deployment", "ns", f"d{n}") for n in range(LARGE + 2)]
    for kind, manifest in [*(("ADDED", m) for m in made), *(("DELETED", m) for m in made)]:
        uid = manifest["metadata"]["uid"] = f"uid-{manifest['metadata']['name']}"
        informer.receive(kind, json.dumps(manifest).encode())
        informer.apply_changes()
        if not expected.pop(uid, None):
            expected[uid] = record(manifest)
        assert state.workloads.get("ns", {}) == expected
    assert dict(state.workloads) == {}
