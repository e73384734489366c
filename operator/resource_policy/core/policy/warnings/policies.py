"""Policies that are legal but harmful. Each rule has a stable ID."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime
from functools import cache, reduce
from itertools import chain, zip_longest
from operator import getitem
from typing import Any

from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.api.limits import ASCENDING, Limit, LimitRangeItem
from resource_policy.api.model import Path, format_path
from resource_policy.api.policy import Qos, ResourcePolicySpec
from resource_policy.api.quantity import NOTHING, Amounts, format_quantity
from resource_policy.api.quota import COMPUTE, QuotaTerms
from resource_policy.api.resource_names import HUGEPAGES
from resource_policy.api.selector import LabelSelector
from resource_policy.api.team_quota import TeamQuota
from resource_policy.core.apiserver.admission import Outcome, admit
from resource_policy.core.apiserver.bounds import range_needs
from resource_policy.core.apiserver.qos import is_below, qos_class
from resource_policy.core.apiserver.quota import missing_values, quota_needs
from resource_policy.core.apiserver.quota_keys import key_words, working_key
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, shorten
from resource_policy.core.model.limits import Range
from resource_policy.core.model.needs import Need
from resource_policy.core.model.quotas import Quota
from resource_policy.core.model.records import Policy
from resource_policy.core.model.resources import BARE_POD, PodResources
from resource_policy.core.policy.minimum import QosRule, class_faults
from resource_policy.core.policy.remedy.advice import clash_words
from resource_policy.core.policy.remedy.solver import Problem, solve
from resource_policy.core.policy.rules import ContainerRule
from resource_policy.core.policy.warnings.crossings import CrossPolicyBreach, broken_by_defaults
from resource_policy.core.policy.warnings.overrides import of_expiries

_Warning = tuple[Check, Path, str]
"""The rule, the field and the words."""
MANY_POLICIES = 10
_TINY = {"cpu": 10, "memory": 32 * 2**20 * 1000}
"""Up to these, a request is a placeholder and not a size."""
_BYTES = ("memory", "storage", "ephemeral-storage")


Homes = Mapping[str, tuple[Range, ...]]
"""The namespaces that get a policy's quota, with the LimitRanges that each has then."""


def policy_warnings(
    policy: Policy,
    now: datetime,
    homes: Homes | None = None,
    crossed: Iterable[CrossPolicyBreach] = (),
) -> list[Finding]:
    """Without `homes`, the quota is taken to stand beside the policy's own limits alone."""
    if policy.spec is None:
        return []
    found: list[_Warning] = []
    # Without a name, the refusals don't speak of a LimitRange that the author never wrote.
    (bare,) = admit(BARE_POD, (Range("", policy.limits),))
    for index, (item, limit) in enumerate(zip(policy.spec.limits, policy.limits, strict=True)):
        path: Path = ("spec", "limits", index)
        found += _millibytes(item, path)
        if item.type == "Container":
            found += _max_as_default(item, limit, path)
            found += _min_as_default(item, limit, path)
            found += _defaults_refused(bare, path)
            found += _defaults_break_rules(bare.stored, policy, item, path)
            if policy.spec.qos and limit.default_request.keys() & {"cpu", "memory"}:
                found += _defaults_below_minimum(bare.stored, policy.spec.qos, path)
    found += _crossed(policy, policy.spec, set(crossed))
    found += _expired(policy.spec, now)
    found += _contradictions(policy, policy.spec)
    if quota := policy.spec.quota:
        found += _quota_without_defaults(bare.stored, quota, homes)
        found += _ineffective_keys(quota)
        found += of_expiries(quota, now)
    written = (
        {"spec": policy.spec.model_dump(mode="json", by_alias=True, exclude_defaults=True)}
        if found
        else {}
    )
    return [
        Finding.of(
            rule, format_path(path), text, policy=policy.name, path=path, subject=_at(written, path)
        )
        for rule, path, text in sorted(found, key=lambda w: (w[0], format_path(w[1]), w[2]))
    ]


def _at(written: Any, path: Path) -> str:
    """The value that a warning is about, so that a baseline takes another for a new fault."""
    try:
        return shorten(json.dumps(reduce(getitem, path, written), sort_keys=True).strip('"'))
    except LookupError:
        return ""


def _max_as_default(item: LimitRangeItem, limit: Limit, path: Path) -> Iterator[_Warning]:
    for name in item.max.keys() - item.default.keys() - item.default_request.keys():
        if limit.max[name]:
            yield (
                Check.MAX_BECOMES_REQUEST,
                (*path, "max", name),
                f"every container that sets no {name} will request"
                f" {format_quantity(name, limit.max[name])} {name}, because Kubernetes copies max"
                f" to the defaults; set default.{name} or defaultRequest.{name}",
            )


def _defaults_refused(bare: Outcome, path: Path) -> Iterator[_Warning]:
    rules = {
        Check.ABOVE_RATIO: Check.DEFAULTS_BREAK_RATIO,
        Check.ABOVE_MAX: Check.DEFAULTS_BREAK_POD_MAX,
        Check.BELOW_MIN: Check.DEFAULTS_BREAK_POD_MIN,
    }
    for refusal in bare.refusals:
        resource = refusal.key.resource or ""
        if resource not in bare.stored.containers[0].requests:
            continue  # With no default at all, the bound simply makes users set the resource.
        yield (
            rules.get(refusal.rule, Check.DEFAULTS_INVALID),
            (*path, "default", resource),
            f"a pod that relies on the defaults will be refused: {refusal.fault_words};"
            " change the defaults or the bound",
        )


def _defaults_below_minimum(stored: PodResources, qos: Qos, path: Path) -> Iterator[_Warning]:
    if is_below(found := qos_class(stored), qos.minimum):
        fields = ", ".join(fault.field or "" for fault in class_faults(stored, qos.minimum))
        yield (
            Check.DEFAULTS_BELOW_QOS_MINIMUM,
            (*path, "default"),
            f"the policy's own defaults make a pod {found}, which violates its minimum"
            f" {qos.minimum} (at {fields}); give cpu and memory each a default above 0,"
            " and no different defaultRequest",
        )


def _millibytes(item: LimitRangeItem, path: Path) -> Iterator[_Warning]:
    written = item.model_dump(by_alias=True)
    for field in ASCENDING:
        for name, value in written[field].items():
            text = str(value).strip()
            if (name in _BYTES or name.startswith(HUGEPAGES)) and text.endswith("m"):
                yield (
                    Check.MEMORY_IN_MILLIBYTES,
                    (*path, field, name),
                    f"{text} means thousandths of a byte; for mebibytes, write {text[:-1]}Mi",
                )


def _expired(spec: ResourcePolicySpec, now: datetime) -> Iterator[_Warning]:
    for path, exemptions in spec.exemption_lists():
        for index, exemption in enumerate(exemptions):
            if exemption.expires and exemption.expired(now):
                yield (
                    Check.EXEMPTION_EXPIRED,
                    (*path, index, "expires"),
                    f'the exemption "{exemption.reason:.100}" expired at'
                    f" {exemption.expires.isoformat()} and exempts nothing; remove or extend it",
                )


def _min_as_default(item: LimitRangeItem, limit: Limit, path: Path) -> Iterator[_Warning]:
    for name in item.min.keys() - item.default_request.keys() - limit.default.keys():
        if amount := limit.min[name]:
            packed = ", so the scheduler will pack them as if they used next to nothing"
            tiny = packed if amount <= _TINY.get(name, 0) else ""
            yield (
                Check.TINY_DEFAULT_REQUEST,
                (*path, "min", name),
                f"every container that sets no {name} will request {format_quantity(name, amount)}"
                f" {name}, because Kubernetes copies min to the default request"
                f"{tiny}; set defaultRequest.{name}, or ask for a"
                " request with a rule",
            )


def _defaults_break_rules(
    bare: PodResources, policy: Policy, item: LimitRangeItem, path: Path
) -> Iterator[_Warning]:
    for terms in policy.rules:
        for found in broken_by_defaults(ContainerRule(terms), bare):
            yield _at_default(Check.DEFAULTS_BREAK_RULE, found, item, path, f'rule "{terms.name}"')


def _at_default(
    rule: Check, breach: Finding, item: LimitRangeItem, path: Path, broken: str
) -> _Warning:
    said = f"breaks {broken}: {breach.fault_words}; change"
    if not (name := breach.key.resource):
        return rule, (*path, "default"), f"a container that relies on the defaults {said} either"
    written = item.model_dump(by_alias=True)
    order = (
        ("default", "max")
        if breach.side == "limit"
        else ("defaultRequest", "default", "max", "min")
    )
    field = next(field for field in order if name in written[field])
    copied = f" (Kubernetes copies {field} to the defaults)" if field in ("min", "max") else ""
    return (
        rule,
        (*path, field, name),
        f"a container that relies on the defaults{copied} {said} this value or the rule",
    )


def _crossed(
    policy: Policy, spec: ResourcePolicySpec, crossed: Iterable[CrossPolicyBreach]
) -> Iterator[_Warning]:
    """Both policies hear of it, as either may be the one that is being changed."""
    rules = {rule.name: index for index, rule in enumerate(spec.rules)}
    for crossing in crossed:
        found = crossing.breach
        check, what = Check.DEFAULTS_BELOW_QOS_MINIMUM, f"the minimum {found.minimum}"
        if found.key.policy_rule:
            check, what = Check.DEFAULTS_BREAK_RULE, f'rule "{found.key.policy_rule}"'
        if crossing.supplier == policy.name:
            broken = f'{what} of policy "{found.key.policy}", whose action is {found.action}'
            for index, item in enumerate(spec.limits):
                if item.type == "Container":
                    yield _at_default(check, found, item, ("spec", "limits", index), broken)
        elif found.key.policy == policy.name:
            path: Path = ("spec", "qos", "minimum")
            if found.key.policy_rule in rules:
                path = (
                    "spec",
                    "rules",
                    rules[found.key.policy_rule],
                    "resources",
                    found.key.resource or "",
                )
            yield (
                check,
                path,
                f'a container that relies on the defaults of policy "{crossing.supplier}" breaks'
                f" {what}: {found.fault_words}; change either",
            )


def _contradictions(policy: Policy, spec: ResourcePolicySpec) -> Iterator[_Warning]:
    """Two demands on the same pods that no container can meet together."""
    (bare,) = BARE_POD.containers
    bounds = [replace(item, default=NOTHING, default_request=NOTHING) for item in policy.limits]
    others: list[tuple[LabelSelector | None, str, Need]] = [
        (None, *pair)
        for pair in range_needs(BARE_POD, bare, [Range(names.LIMIT_RANGE, tuple(bounds))])
    ]
    if spec.qos and spec.qos.minimum == "Guaranteed":
        minimum = QosRule(policy.name, "Guaranteed")
        others += ((spec.qos.pod_selector, *pair) for pair in minimum.needs(BARE_POD, bare))
    if policy.quota:
        others += (
            (None, *pair)
            for pair in quota_needs(BARE_POD, bare, [Quota(names.QUOTA, policy.quota)])
        )
    for index, (rule, terms) in enumerate(zip(spec.rules, policy.rules, strict=True)):
        for name, need in terms.needs:
            # Rules for different pods may well be meant to differ.
            beside = (
                o for s, n, o in others if n == name and _surely_overlap(s, rule.pod_selector)
            )
            for needs in ((need,), *((need, other) for other in beside)):
                # Zeros satisfy some pairs on paper, and no container that does any work.
                working = need.request or any(each.no_limit or each.low for each in needs)
                asked = (replace(need, request=working), *needs[1:])
                if clash := solve(Problem(name, (None, None), ((None, None),), asked)).clash:
                    yield (
                        Check.RULES_CONTRADICT,
                        ("spec", "rules", index, "resources", name),
                        clash_words(name, clash),
                    )
                    break
        others += ((rule.pod_selector, *pair) for pair in terms.needs)


def _surely_overlap(first: LabelSelector | None, second: LabelSelector | None) -> bool:
    return not (first and first.keys() and second and second.keys()) or first == second


def _quota_without_defaults(
    own: PodResources, quota: TeamQuota, homes: Homes | None
) -> Iterator[_Warning]:
    """`own` is a bare pod under the policy's own limits."""

    @cache
    def lacks(ranges: tuple[Range, ...] | None, key: str) -> Finding | None:
        # Without its scopes, as the pods in them are not known here.
        bare = own if ranges is None else admit(BARE_POD, ranges)[0].stored
        return next(missing_values(bare, [Quota(names.QUOTA, QuotaTerms(Amounts({key: 0})))]), None)

    everywhere: Collection[tuple[Range, ...] | None] = (
        [None] if homes is None else {*homes.values()}
    )
    said = set()
    tables = chain(quota.tables(), quota.maximums())
    for (path, hard), override in zip_longest(tables, (None, *quota.overrides)):
        beside = everywhere
        if homes and override and not quota.shared_by:
            beside = {homes[name] for name in override.names if name in homes} or everywhere
        for key in sorted(hard.keys() & COMPUTE, reverse=True):
            found = next(filter(None, (lacks(ranges, key) for ranges in beside)), None)
            if found is None or (found.side, found.key.resource) in said:
                continue
            said.add((side := found.side, resource := found.key.resource))
            whose = (
                "the policy gives no default"
                if lacks(None, key)
                else "a namespace gets its limits from elsewhere, without such a default"
            )
            default = "defaultRequest" if side == "request" else "default"
            yield (
                Check.QUOTA_NEEDS_DEFAULTS,
                (*path, key),
                f"the quota refuses every container that sets no {resource} {side}, and {whose};"
                f" add {default}.{resource} to a Container limit",
            )


def _ineffective_keys(quota: TeamQuota) -> Iterator[_Warning]:
    places = {
        key: path for path, hard in reversed([*quota.tables(), *quota.maximums()]) for key in hard
    }
    for key, path in places.items():
        if meant := working_key(key):
            yield Check.QUOTA_KEY_INEFFECTIVE, (*path, key), key_words(key, meant)


def slow_policies(policies: Iterable[Policy]) -> dict[str, Finding]:
    """Where many policies cost every new pod time although they can't refuse or warn."""
    idle = [
        p.name
        for p in policies
        if p.spec and not p.spec.acts_at_admission and not p.skips_admission
    ]
    if len(idle) < MANY_POLICIES:
        return {}
    detail = (
        "many policies have no Warn or Deny, yet the API server spends time on each for every new"
        f" pod; label them {names.ADMISSION_LABEL}=none"
    )
    path = ("metadata", "labels")
    return {
        name: Finding.of(Check.SLOWS_ADMISSION, format_path(path), detail, policy=name, path=path)
        for name in idle
    }
