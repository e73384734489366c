import pytest

from resource_policy.core.policy.relabelling import Trial


def simulate(answer_after, every, seconds=600):
    """An owner that makes a pod so long after each write, and one every so often regardless."""
    trial, due, waiting, writes = Trial(), [], 1, 0
    for tenth in range(seconds * 10):
        now = tenth / 10
        arrivals = due.count(tenth) + bool(every and tenth % (every * 10) == 0)
        for _ in range(arrivals):
            trial.pod_arrived(now)
        waiting += arrivals
        while waiting and not trial.replaces and not trial.wait(now):
            trial.relabelled(now)
            waiting, writes = waiting - 1, writes + 1
            due += [tenth + answer_after * 10] if answer_after else []
    return trial.replaces, writes, waiting


@pytest.mark.parametrize("delay", [0.1, 1, 5, 20])
def test_an_owner_that_answers_every_write_is_found_after_five(delay):
    assert simulate(delay, None) == (True, 5, 1)


@pytest.mark.parametrize("period", [0.5, 1, 2, 3, 7, 10, 25, 30, 60])
def test_an_owner_that_makes_pods_regardless_is_never_blamed(period):
    replaces, writes, waiting = simulate(None, period)
    assert not replaces and waiting < writes / 4


def test_a_pod_that_its_owner_lets_go_of_leaves_no_doubt():
    trial = Trial()
    trial.relabelled(10)
    trial.pod_released(11)
    assert trial.replaces
