import json
import random
import weakref

import pytest

from resource_policy.controller.watch.feed import Feed
from resource_policy.kube.kinds import PODS
from tests import generators
from tests.lab import objects


def pod(name, uid="1", **fields):
    manifest = objects.pod("ns", name, **fields)
    manifest["metadata"] |= {"uid": uid, "resourceVersion": "7"}
    return json.dumps(manifest).encode()


def listed(*items, feed=None):
    feed = feed or Feed(PODS, patience=60)
    feed.begin_listing()
    feed.stage(map(PODS.decode, items))
    list(feed.finishing())
    return feed


def test_an_event_from_before_a_listing_cannot_undo_it():
    feed = listed(pod("kept"))
    feed.receive("ADDED", pod("ghost"))
    feed.receive("DELETED", pod("kept"))
    listed(pod("kept", uid="2"), feed=feed).apply_changes()
    assert {name: found.uid for name, found in feed.within("ns").items()} == {"kept": "2"}


def test_an_unfinished_listing_changes_nothing():
    feed = listed(pod("a"), pod("b"))
    feed.heard()
    feed.begin_listing()
    feed.stage([PODS.decode(pod("c"))])
    assert (set(feed.within("ns")), feed.fresh) == ({"a", "b"}, False)
    assert set(listed(pod("a"), feed=feed).within("ns")) == {"a"}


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
    feed, heard = listed(pod("a"), pod("b")), []
    feed.listeners = [lambda _, name, *__: heard.append(name)]
    feed.begin_listing()
    for page in pages:
        feed.stage(PODS.decode(pod(name)) for name in page)
        assert set(feed.within("ns")) == {"a", "b"}
    list(feed.finishing())
    assert (set(feed.within("ns")), sorted(heard)) == (set("".join(pages)), list(changed))


def test_a_large_listing_is_stored_in_steps_and_is_not_fresh_before_the_last():
    feed = listed()
    feed.heard()
    feed.begin_listing()
    feed.stage(PODS.decode(pod(f"p{number}")) for number in range(1200))
    seen = [(len(feed.within("ns")), feed.fresh) for _ in feed.finishing()]
    assert (seen, len(feed.within("ns")), feed.fresh) == ([(500, False), (1000, False)], 1200, True)


def test_an_event_that_changes_nothing_kept_needs_no_handler():
    feed = listed(pod("a"))
    assert feed.receive("MODIFIED", pod("a", priority=5)) == ("7", False)
    assert feed.receive("MODIFIED", pod("a", nodeName="n")) == ("7", True)
    # Equal to the record, but it has to overtake the change that is waiting.
    assert feed.receive("MODIFIED", pod("a")) == ("7", True)
    feed.apply_changes()
    assert feed.within("ns")["a"].node is None


def test_replicas_share_a_profile_that_goes_with_the_last_of_them():
    feed = listed(pod("a", labels={"only": "here"}), pod("b", labels={"only": "here"}))
    profile = weakref.ref(feed.within("ns")["a"].profile)
    assert profile() is feed.within("ns")["b"].profile
    listed(feed=feed)
    assert profile() is None and feed.records == {}


def anywhere(rng):
    namespace, name = f"ns{rng.randrange(400)}", f"p{rng.randrange(3)}"
    manifest = objects.pod(namespace, name, None, generators.labels(rng), generators.pod_spec(rng))
    return (namespace, name), json.dumps(manifest).encode()


@pytest.mark.parametrize("seed", range(4))
def test_more_namespaces_than_stay_open_hold_what_listings_and_events_said(seed):
    rng, feed, stored, heard = random.Random(seed), Feed(PODS, 60, packing=True), {}, {}

    def listen(namespace, name, old, new):
        assert old != new and heard.pop((namespace, name), None) == old
        heard.update({(namespace, name): new} if new else {})

    feed.listeners = [listen]
    for relist in (True, False, True, False, True):
        events = [("MODIFIED", *anywhere(rng)) for _ in range(400)]
        events += [("DELETED", *entry) for entry in stored.items() if rng.random() < 0.3]
        for kind, key, item in events:
            stored.pop(key, None)
            stored.update({} if kind == "DELETED" else {key: item})
            if not relist:
                feed.receive(kind, item)
        if relist:
            items = [stored[key] for key in sorted(stored)]
            listed(*(rng.sample(items, len(items)) if seed % 2 else items), feed=feed)
        feed.apply_changes()
        held = {(ns, name): found for ns in feed.records for name, found in feed.within(ns).items()}
        assert held == heard == {key: PODS.decode(item)[1] for key, item in stored.items()}
