import pytest

from resource_policy.core.policy.relabelling import Trial


def simulate(made, lifetime=None, seconds=3000):
    """`made` says how many pods an owner makes, from the tenth of a second and its unlabelled."""
    trial, waiting, total, ends, longest = Trial(), [], 0, set(), 0
    for tenth in range(seconds * 10):
        now = tenth / 10
        if tenth in ends:
            trial.pod_ended(now)
        for _ in range(made(tenth, len(waiting))):
            trial.pod_arrived(now)
            waiting.append(now)
            total += 1
            ends |= {tenth + lifetime * 10} if lifetime else set()
        while waiting and not trial.replaces and not trial.wait(now):
            trial.relabelled(now)
            longest = max(longest, now - waiting.pop(0))
    return trial.replaces, total, longest


@pytest.mark.parametrize("at_a_time", [1, 100])
@pytest.mark.parametrize("replicas", [1, 3, 20])
@pytest.mark.parametrize("period", [0.1, 0.2, 1, 2, 20, 60])
def test_an_owner_that_replaces_what_is_relabelled_is_stopped(period, replicas, at_a_time):
    def made(tenth, unlabelled):
        return min(at_a_time, replicas - unlabelled) * (tenth % (period * 10) == 0)

    replaces, total, _ = simulate(made, seconds=max(300, int(period * 200)))
    assert replaces and total <= 4 * replicas + 12


@pytest.mark.parametrize("lifetime", [None, 5, 100])
@pytest.mark.parametrize("period", [0.5, 1, 2, 3, 7, 10, 25, 30, 60, 300])
def test_an_owner_that_makes_pods_regardless_is_never_blamed(period, lifetime):
    replaces, _, longest = simulate(lambda tenth, _: tenth % (period * 10) == 0, lifetime)
    assert not replaces and longest <= (lifetime or 1500)


def test_a_pod_that_its_owner_lets_go_of_leaves_no_doubt():
    trial = Trial()
    trial.relabelled(10)
    trial.pod_released(11)
    assert trial.replaces
