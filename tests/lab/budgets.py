"""Watching every change to the quotas of a shared budget."""

import json
import threading

from resource_policy.api import names
from resource_policy.api.quantity import parse_amounts
from tests.lab.api import path
from tests.lab.processes import eventually


def shares(api, namespaces, key):
    """In whole units, once the server enforces them."""
    found = [api.get("resourcequotas", namespace, names.QUOTA) for namespace in namespaces]
    assert all(q and q["spec"]["hard"] == q["status"].get("hard") for q in found)
    return [parse_amounts(quota["spec"]["hard"])[key] / 1000 for quota in found]


def holds(quota):
    status = quota.get("status", {})
    tables = [
        parse_amounts(t) for t in (quota["spec"].get("hard"), *map(status.get, ("hard", "used")))
    ]
    return {key: max(table.get(key, 0) for table in tables) for key in tables[0]}


class Watcher:
    """It notes each write to a spec that adds to what a group holds, and leaves that above its
    total. `totals` are by the value of the label."""

    def __init__(self, api, namespaces, totals):
        self.changes, self.writes, self.excesses, self.peaks = 0, 0, [], {}
        self._api, self._namespaces = api, namespaces
        self._totals = {name: parse_amounts(total) for name, total in totals.items()}
        self._quotas = {}

    def __enter__(self):
        listing = self._api.call("GET", path("resourcequotas"))
        for quota in listing["items"]:
            self._see("LISTED", quota)
        url = f"{path('resourcequotas')}?watch=1&resourceVersion="
        self._stream = self._api.raw(
            "GET", url + listing["metadata"]["resourceVersion"], preload_content=False, timeout=600
        )
        self._ended = False
        threading.Thread(target=self._follow, daemon=True).start()
        return self

    def __exit__(self, failure, *_):
        mark = {"metadata": {"labels": {"watched": "all"}}}
        self._api.patch("resourcequotas", next(iter(self._quotas)), names.QUOTA, mark)
        eventually(lambda: self._ended)
        assert failure or self.excesses == []

    def _follow(self):
        for line in self._stream:
            event = json.loads(line)
            if self._see(event["type"], event["object"]):
                break
        self._stream.close()
        self._ended = True

    def _see(self, change, quota):
        metadata = quota["metadata"]
        if metadata["name"] != names.QUOTA or metadata["namespace"] not in self._namespaces:
            return False
        self.changes += 1
        old = self._quotas.pop(metadata["namespace"], None)
        if change == "DELETED":
            return False
        self._quotas[metadata["namespace"]] = quota
        written = change != "LISTED" and (old is None or old["spec"] != quota["spec"])
        self.writes += written
        group, before = _group(quota), holds(old) if old else {}
        members = [holds(found) for found in self._quotas.values() if _group(found) == group]
        for key, total in self._totals.get(group, {}).items():
            held = sum(member.get(key, 0) for member in members)
            self.peaks[group, key] = max(held / 1000, self.peaks.get((group, key), 0))
            if written and held > total and holds(quota)[key] > before.get(key, 0):
                self.excesses.append((metadata["namespace"], key, members))
        return change != "LISTED" and "watched" in metadata["labels"]


def _group(quota):
    mark = quota["metadata"].get("annotations", {}).get(names.BUDGET_ANNOTATION)
    return mark and mark.partition("=")[2]
