import logging

from resource_policy.controller.telemetry.state_log import StateLog
from resource_policy.core.evaluate.incremental import LISTED
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.records import Ref
from resource_policy.core.model.troubles import Trouble
from tests.clocks import Manual


def troubles(numbers, state="Down", policy=None):
    found = (Finding.of(Check.QUEUED, "waits", "in a queue"),)
    refs = (Ref("v1", "Pod", f"p{n}", f"u{n}") for n in numbers)
    return [Trouble(ref=ref, state=state, pods=1, findings=found, policy=policy) for ref in refs]


def test_one_namespace_or_a_new_rule_leaves_room_for_other_lines(caplog):
    caplog.set_level(logging.INFO)
    log = StateLog(clock := Manual(), lambda _: ())
    log.note("noisy", troubles(range(500)), (), False)
    for number in range(100):
        log.note(f"n{number}", troubles(range(10), "Violating", "p"), (), False)
    log.note("quiet", troubles([0]), (), False)
    assert (len(caplog.records), caplog.records[-1].namespace) == (301, "quiet")
    assert clock.next_timer() == 60
    assert (caplog.records[-1].lines, caplog.records[-1].mostIn["noisy"]) == (1200, 440)


def test_a_workload_that_drops_off_a_full_list_has_not_left(caplog):
    caplog.set_level(logging.INFO)
    log = StateLog(Manual(), lambda _: ())
    log.note("ns", troubles(range(1, LISTED + 1)), troubles(range(LISTED)), False, True)
    log.note("ns", troubles(range(LISTED)), troubles(range(LISTED + 1)), False)
    assert [(r.event, r.workload) for r in caplog.records] == [("found", "p100"), ("left", "p100")]
