from types import SimpleNamespace

from resource_policy.controller.components import Components, Options
from tests.clocks import Manual


def test_waiting_for_the_api_at_the_start_is_healthy_and_an_abandoned_watch_is_not():
    parts = Components(SimpleNamespace(), Options(("", 0), 1, 1, 20), clock := Manual())
    clock.time = 3600
    assert parts.ailment() == ""
    parts.watching_since = clock.time - 5
    assert parts.ailment() == ""
    parts.watching_since = clock.time - 700
    assert "no longer watching resourcepolicies" in parts.ailment()
