import time
from types import SimpleNamespace

from resource_policy.controller.components import Components, Options


def test_waiting_for_the_api_at_the_start_is_healthy_and_an_abandoned_watch_is_not(monkeypatch):
    parts = Components(SimpleNamespace(), Options(("", 0), 1, 1, 20))
    later = time.monotonic() + 3600
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert parts.ailment() == ""
    parts.watching_since = later - 5
    assert parts.ailment() == ""
    parts.watching_since = later - 700
    assert "no longer watching resourcepolicies" in parts.ailment()
