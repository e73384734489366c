import pytest
from msgspec.structs import replace

from resource_policy.core.model.records import NO_FLAG
from resource_policy.core.policy.flags import desired_flags
from resource_policy.core.policy.minimum import QosRule
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.policy.selecting import Selection
from tests.lab import objects
from tests.records import record

MANY = [objects.container(name=f"container-{n}") for n in range(30)]
POD = record(objects.pod("ns", "p", containers=MANY))


def flag_after(present, valid, stalled=""):
    pod = replace(POD, profile=replace(POD.profile, flag=present))
    selection = Selection((), tuple(QosRule(p, "Guaranteed") for p in valid))
    return desired_flags(pod, NamespaceRules(selection=selection), stalled)[0]


@pytest.mark.parametrize("stalled", "ab")
def test_a_stalled_policys_flag_outlives_a_cut_reason_and_the_other_policy(stalled):
    both = flag_after(NO_FLAG, "ab")
    assert both.reason.endswith("[cut short]") and '"b"' not in both.reason
    assert flag_after(both, set("ab") - {stalled}, stalled) == both
    alone = flag_after(both, "", stalled)
    assert alone == replace(both, policies=(stalled,))
    assert flag_after(alone, "c", stalled).policies == (stalled, "c")
    assert flag_after(alone, "") == NO_FLAG


def test_a_stalled_policy_holds_no_flag_of_another():
    assert flag_after(flag_after(NO_FLAG, "a"), "", "b") == NO_FLAG


def test_a_flag_that_does_not_say_whose_it_is_stays_while_any_policy_is_stalled():
    old = replace(flag_after(NO_FLAG, "a"), policies=())
    assert (flag_after(old, "", "b"), flag_after(old, "")) == (old, NO_FLAG)
