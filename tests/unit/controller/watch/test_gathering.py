"""How long a watch's socket is left unread, at a steady rate of events."""

import pytest

from resource_policy.controller.watch.session import next_wait

EVENT = 6000
LONGEST = 0.1


def settled(events_a_second, wait, buffer=2**20, turns=10):
    for _ in range(turns):
        received = min(buffer, max(EVENT, int(events_a_second * wait * EVENT)))
        wait = next_wait(wait, received, LONGEST)
    return wait


@pytest.mark.parametrize("before", [0.01, LONGEST])
@pytest.mark.parametrize("rate", [90, 130, 200, 500])
def test_a_busy_watch_still_shares_a_batch_among_several_events(rate, before):
    assert 8 <= rate * settled(rate, before) <= 11


@pytest.mark.parametrize("rate", [1, 20, 80])
def test_a_quiet_watch_goes_back_to_the_longest_wait(rate):
    assert settled(rate, 0.01) == LONGEST


@pytest.mark.parametrize("buffer", [2**16, 2**20])
def test_a_flood_gets_the_shortest_wait_even_if_the_socket_hides_its_size(buffer):
    assert settled(5000, LONGEST, buffer) == 0.01
