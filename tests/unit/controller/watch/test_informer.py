import json
import random
import weakref

import pytest

from resource_policy.controller.watch.informer import Informer
from resource_policy.kube.decode.kinds import PODS
from tests import generators
from tests.lab import objects


def pod(name, uid="1", **fields):
    manifest = objects.pod("ns", name, **fields)
    manifest["metadata"] |= {"uid": uid, "resourceVersion": "7"}
    return json.dumps(manifest).encode()


def listed(*items, informer=None):
    informer = informer or Informer(PODS, patience=60)
    informer.begin_listing()
    informer.stage(map(PODS.decode, items))
    list(informer.finishing())
    return informer


def test_an_event_from_before_a_listing_cannot_undo_it():
    informer = listed(pod("kept"))
    informer.receive("ADDED", pod("ghost"))
    informer.receive("DELETED", pod("kept"))
    listed(pod("kept", uid="2"), informer=informer).apply_changes()
    assert {name: found.uid for name, found in informer.within("ns").items()} == {"kept": "2"}


def test_an_unfinished_listing_changes_nothing():
    informer = listed(pod("a"), pod("b"))
    informer.heard()
    informer.begin_listing()
    informer.stage([PODS.decode(pod("c"))])
    assert (set(informer.within("ns")), informer.fresh) == ({"a", "b"}, False)
    assert set(listed(pod("a"), informer=informer).within("ns")) == {"a"}


@pytest.mark.parametrize(
    ("pages", "changed"),
    [
        (["a", "b"], ""),
        (["ab", "c"], "c"),
        (["c", "ba"], "c"),
        (["a", "c"], "bc"),
        ([], "ab"),
    ],
)
def test_a_relist_in_pages_tells_of_just_what_changed(pages, changed):
    informer, heard = listed(pod("a"), pod("b")), []
    informer.listeners = [lambda _, name, *__: heard.append(name)]
    informer.begin_listing()
    for page in pages:
        informer.stage(PODS.decode(pod(name)) for name in page)
        assert set(informer.within("ns")) == {"a", "b"}
    list(informer.finishing())
    assert (set(informer.within("ns")), sorted(heard)) == (set("".join(pages)), list(changed))


def test_a_large_listing_is_stored_in_steps_and_is_not_fresh_before_the_last():
    informer = listed()
    informer.heard()
    informer.begin_listing()
    informer.stage(PODS.decode(pod(f"p{number}")) for number in range(1200))
    seen = [(len(informer.within("ns")), informer.fresh) for _ in informer.finishing()]
    assert (seen, len(informer.within("ns")), informer.fresh) == (
        [(500, False), (1000, False)],
        1200,
        True,
    )


def test_an_event_that_changes_nothing_kept_needs_no_handler():
    informer = listed(pod("a"))
    assert informer.receive("MODIFIED", pod("a", priority=5)) == ("7", False)
    assert informer.receive("MODIFIED", pod("a", nodeName="n")) == ("7", True)
    # Equal to the record, but it has to overtake the change that is waiting.
    assert informer.receive("MODIFIED", pod("a")) == ("7", True)
    informer.apply_changes()
    assert informer.within("ns")["a"].node is None


def test_replicas_share_a_profile_that_goes_with_the_last_of_them():
    informer = listed(pod("a", labels={"only": "here"}), pod("b", labels={"only": "here"}))
    profile = weakref.ref(informer.within("ns")["a"].profile)
    assert profile() is informer.within("ns")["b"].profile
    listed(informer=informer)
    assert profile() is None and informer.records == {}


def anywhere(rng):
    namespace, name = f"ns{rng.randrange(400)}", f"p{rng.randrange(3)}"
    manifest = objects.pod(namespace, name, None, generators.labels(rng), generators.pod_spec(rng))
    return (namespace, name), json.dumps(manifest).encode()


@pytest.mark.parametrize("seed", range(4))
def test_more_namespaces_than_stay_open_hold_what_listings_and_events_said(seed):
    rng, informer, stored, heard = random.Random(seed), Informer(PODS, 60, packing=True), {}, {}

    def listen(namespace, name, old, new):
        assert old != new and heard.pop((namespace, name), None) == old
        heard.update({(namespace, name): new} if new else {})

    informer.listeners = [listen]
    for relist in (True, False, True, False, True):
        events = [("MODIFIED", *anywhere(rng)) for _ in range(400)]
        events += [("DELETED", *entry) for entry in stored.items() if rng.random() < 0.3]
        for kind, key, item in events:
            stored.pop(key, None)
            stored.update({} if kind == "DELETED" else {key: item})
            if not relist:
                informer.receive(kind, item)
        if relist:
            items = [stored[key] for key in sorted(stored)]
            listed(*(rng.sample(items, len(items)) if seed % 2 else items), informer=informer)
        informer.apply_changes()
        held = {
            (ns, name): found
            for ns in informer.records
            for name, found in informer.within(ns).items()
        }
        assert held == heard == {key: PODS.decode(item)[1] for key, item in stored.items()}
