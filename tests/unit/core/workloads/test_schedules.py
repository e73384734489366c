import pytest

from resource_policy.core.workloads.schedules import kept_runs

DAY = 86400


@pytest.mark.parametrize(
    ("schedule", "history", "ttl", "kept"),
    [
        ("* * * * *", 3, None, 3),
        ("* * * * *", 3, DAY, 3),
        ("* * * * *", 500, DAY, 500),
        ("* * * * *", 3, 0, 0),
        ("*/5 * * * *", 3, 100, 0),
        ("0,30 * * * ?", 5, 3600, 2),
        ("0 9,10 * * MON", 5, DAY, 1),
        ("@weekly", 3, 2 * DAY, 0),
        ("0 0 29 2 *", 3, DAY, 0),
        ("@every 5m", 3, 100, 3),
        ("${SCHEDULE}", 3, 100, 3),
        ("", 3, 0, 0),
    ],
)
def test_a_ttl_frees_only_the_runs_that_it_outlasts(schedule, history, ttl, kept):
    assert kept_runs(schedule, history, ttl) == kept
