"""Each adapter, called as the releases' own callers did."""

import asyncio
import subprocess
import sys
from importlib import import_module

import pytest
import yaml

from resource_policy import api
from resource_policy.compat.tables import RETIRED
from resource_policy.controller.components import Components, Options
from resource_policy.core.model.quotas import Autoscaler
from resource_policy.core.views.review import review_family
from resource_policy.files.errors import InputError
from tests import records
from tests.lab import objects
from tests.lab.objects import BURSTABLE, pod
from tests.records import NOW, owned_by, record, send

STRICT = objects.policy("p", {}, qos={"minimum": "Guaranteed"})
UNEVEN = {"requests": {"cpu": 1, "memory": "1Gi"}, "limits": {"cpu": 2, "memory": "1Gi"}}
POD, HOME = record(pod("ns", "p", UNEVEN)), record(objects.namespace("ns"))
FIX = 'container "app": cpu request 1 differs from limit 2; set both to 2'


def old(module):
    return import_module(f"resource_policy.{module}")


def test_the_product_loads_no_adapter_and_each_retired_name_is_there():
    code = (
        "import sys, resource_policy.cli.fix, resource_policy.cli.plan, resource_policy.cli.run\n"
        "print(*sorted(m for m in sys.modules if 'resource_policy.compat.' in m))"
    )
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert ran.stdout.split() == ["resource_policy.compat.tables"], ran.stderr
    for module, (_, names) in RETIRED.items():
        for holder, _, member in (name.partition(".") for name in names.split()):
            assert hasattr(getattr(old(module), holder), member or "__class__")
        assert not hasattr(old(module), "never_released")
    assert all(hasattr(api, name) for name in api.__all__)


@pytest.mark.parametrize("path", ["core.selection", "core.policy.selection"])
def test_a_selection_has_its_minimums_and_its_rules_apart(path):
    module = old(path)
    rule = objects.rule(cpu={"limit": "Required"})
    found = module.select(
        [record(objects.policy("p", {}, rules=[rule], **STRICT["spec"]))], HOME, NOW
    )
    assert isinstance(found, module.Selection) and module.Exemption
    assert found == module.Selection(found.policies, found.rules, found.container_rules)
    (minimum,) = module.Selection(rules=found.rules).broken("Burstable", b"{}")
    assert [*found.unmet("BestEffort", b"{}")] == [(minimum, minimum.exempts(b"{}"))]


def test_minimums_flags_and_the_smallest_change():
    shape, qos, flags = POD.profile.shape, old("core.qos"), old("core.flags")
    selection = old("core.selection").select([record(STRICT)], HOME, NOW)
    assert [found.detail for found in qos.shortfall(shape, "p", "Guaranteed")] == [FIX]
    assert [gap[1:] for gap in qos.gaps(shape, "Guaranteed")] == [("resources.requests.cpu", FIX)]
    flag, flag_class = flags.desired_flag(POD, selection), old("core.records").Flag
    assert flag == flags.violation_flag(shape, (("p", "Guaranteed"),)) and FIX in flag.reason
    assert flag == flag_class(qos_class=flag.qos_class, reason=flag.reason, policies=("p",))
    assert isinstance(flag, flag_class) and flag.qos_class == "Burstable"
    edits = old("core.remedy").smallest_change(shape, "Guaranteed")
    assert [(edit.side, edit.resource, edit.amount) for edit in edits] == [
        ("requests", "cpu", 2000)
    ]
    assessment = old("core.assessment")
    found = assessment.assess(assessment.NextPod(shape), (), selection)
    clean = assessment.assess(assessment.NextPod(shape), (), old("core.selection").Selection())
    assert assessment.worst([clean, found]) is found and found.findings[0].detail == FIX
    assert old("cli.results").fate(True, found.findings) == "belowMinimum"


def test_reviews_previews_and_their_ranking():
    selection = old("core.selection").select([record(STRICT)], HOME, NOW)
    review = old("core.review").review({"p": POD}, {}, (), selection)
    assert [trouble.state for trouble in review.troubles] == [old("core.review").STATES[-1]]
    assert old("core.model.troubles").worst_each(review.troubles * 2, 5) == review.troubles
    standing = old("core.status").Standing("ns", ("p",), old("core.desired").Decision(), review)
    across = old("core.policy.status").worst_across
    assert (across([standing], 5), across([standing], 5, "q")) == ([("ns", *review.troubles)], [])
    found = old("core.preview").preview(HOME, {}, {"p": POD}, {}, ({}, {"p": record(STRICT)}), NOW)
    assert [finding.detail for finding in found.effects[0].findings] == [FIX]


def test_a_budget_driven_by_hand():
    claim = objects.claim(None, "data", "10Gi")
    top = objects.workload("StatefulSet", "ns", "db", BURSTABLE, volumeClaimTemplates=[claim])
    quota = objects.quota("ns", "q", {"requests.storage": "5Gi", "pods": 1})
    held, regime = records.inventory(top, owned_by(pod("ns", "db-0"), top)), records.regime(quota)
    (family,), module = held.families(), old("core.workloads.budget")
    (next_pod,) = family.next_pods_of(family.head)
    judged = [(next(family.strands().all()), old("core.assessment").assess_under(next_pod, regime))]
    loads = module.loads_of(family.ref, judged, {}, regime.quotas, claims=())
    scaler = Autoscaler("a", "StatefulSet", "db", 1, 9)
    found = module.Budget(regime.quotas, loads).findings(loads, [scaler])
    assert [finding.rule for finding in found] == ["quota-exceeded", "autoscaler-above-quota"]
    ledger = old("core.workloads.ledger").Ledger()
    ledger.settle("db", review_family(family, regime))
    (draw,) = ledger.draws(regime.quotas)
    trouble = old("core.review").Trouble(draw.ref, "QuotaAtRisk", 1, found)
    assert ledger.review([trouble]).quota_at_risk == 1
    message = 'pods "p" is forbidden: exceeded quota: q, requested: pods={}, used: pods=0'
    standing = old("core.apiserver.messages").standing_refusal
    answers = [standing(message.format(n), (), regime.quotas, False) for n in (1, 2)]
    assert [answer and answer.quota for answer in answers] == [None, "q"]


def test_commands_that_raise_the_first_error(tmp_path, capsys):
    (file := tmp_path / "a.yaml").write_text(yaml.safe_dump_all([STRICT, pod("ns", "p", UNEVEN)]))
    assert old("cli.check").check([str(file)], "ns", [], "1.34", "text") == 1
    assert FIX in capsys.readouterr().out
    assert [*old("cli.manifests").read_manifests([str(file)], "ns").policies] == ["p"]
    assert [source.file for source in old("cli.sources").read_sources([str(file)])] == [str(file)]
    with pytest.raises(InputError):
        old("cli.manifests").read_manifests([str(tmp_path / "missing")], "ns")
    assert old("cli.fix").LABELS_UNKNOWN == "namespace-labels-unknown"
    assert old("cli.render.rule_help").HELP["above-max"][0].startswith("A value is above")


def test_the_operators_parts_work_without_those_that_came_later():
    async def scenario():
        parts = Components(None, Options("", 0, 1, 1, 60))
        state, queue, events = parts.state, parts.queue, parts.reconcilers[-1]
        ranges = old("controller.limit_ranges").LimitRanges(state, queue)
        flags = old("controller.pod_flags").PodFlags(state, queue, events)
        contests = old("controller.writes.contests").Contests(state)
        quotas = old("controller.writes.quotas").Quotas(state, queue, contests)
        queue.open_lanes(*parts.reconcilers, ranges, flags, quotas)
        reviewer = old("controller.reviewer").Reviewer(state, ranges, flags, parts.statuses, events)
        assert (reviewer.quotas, reviewer.applied) == (None, None)
        reviewer.quotas = quotas
        for feed in state.feeds:
            feed.begin_listing()
            feed.finish_listing()
        limits = objects.container_limits(max={"cpu": 4})
        policy = objects.policy(
            "p", {}, limits=limits, quota={"hard": {"pods": 1}}, **STRICT["spec"]
        )
        send(state.policies, "ADDED", policy)
        send(state.namespaces, "ADDED", objects.namespace("ns"))
        send(state.pods, "ADDED", pod("ns", "p", UNEVEN))
        reviewing = asyncio.create_task(reviewer.run())
        while not reviewer.complete:
            assert not reviewing.done(), reviewing.exception()
            await asyncio.sleep(0.01)
        standing = reviewer.standings["ns"]
        assert (standing.decision.action, standing.quota.action) == ("create", "create")
        manifest = old("controller.limit_ranges").manifest(standing.decision.holder)
        assert ranges.plan("ns").body == manifest
        flags.consider_all("ns")
        flags.on_pod("ns", "p", None, POD)
        assert FIX in flags.plan(("ns", "p")).reason
        contests.begin("ns", "LimitRange", "resource-policy", ["p"], "gitops")
        assert [clash.other for clash in contests.within("ns")] == ["gitops"]
        assert issubclass(old("controller.writes.owned").OwnedObjects, type(ranges).__mro__[2])

    asyncio.run(scenario())


def test_todays_parts_pass_for_the_released_ones():
    parts = Components(None, Options("127.0.0.1", 0, 1, 1, 1))
    assert isinstance(parts.reviewer, old("controller.reviewer").Reviewer)
    assert isinstance(parts.reviewer.quotas, old("controller.writes.quotas").Quotas)
    assert not isinstance(parts.flags, old("controller.writes.quotas").Quotas)
    assert parts.flags.on_pod("ns", "p", None, None) is None
