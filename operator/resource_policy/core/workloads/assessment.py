"""The fate of a pod that is yet to be created, under all that its namespace holds it to."""

from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api.policy import QosClass
from resource_policy.api.rules import MAX_CONTAINERS
from resource_policy.core.apiserver.admission import Outcome, admit
from resource_policy.core.apiserver.bounds import check_claim
from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.apiserver.quota import larger_than_quota, missing_values
from resource_policy.core.apiserver.validation import validate
from resource_policy.core.apiserver.versions import for_version
from resource_policy.core.model.caching import remembered
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import (
    FINDING_BYTES,
    Breach,
    Finding,
    of_first_containers,
    value_path,
)
from resource_policy.core.model.next_pods import NextPod
from resource_policy.core.model.records import PackedLabels
from resource_policy.core.model.resources import PodResources, weight_of
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.policy.remedy.advice import advised, of_injected
from resource_policy.core.policy.ruling import Violations, breaches, too_many_containers
from resource_policy.core.policy.selecting import Selection
from resource_policy.core.workloads.labels import each_ordinal
from resource_policy.core.workloads.sized_elsewhere import autoscaled, of_sized

NEVER_STARTS = "would never start, as its claim would be refused"


class Assessment(Struct, frozen=True, kw_only=True, weakref=True):
    stored: PodResources
    qos_class: QosClass
    refusals: tuple[Finding, ...]
    findings: tuple[Finding, ...]
    """The refusals, and all else that was found."""
    stranding: tuple[Finding, ...] = ()
    """What keeps a pod from starting although it is admitted."""
    others: tuple[PodResources, ...] = ()
    """What else may be stored, where the defaults are random."""
    before_storing: PodResources | None = None

    @property
    def judged(self) -> PodResources:
        """As admission sees it. Storing can add pod-level values."""
        return self.before_storing or self.stored

    @property
    def admitted(self) -> bool:
        return not self.refusals

    @property
    def obstacles(self) -> tuple[Finding, ...]:
        """All that keeps it from running."""
        return *self.refusals, *self.stranding

    @property
    def outcomes(self) -> tuple[PodResources, ...]:
        return self.stored, *self.others

    @property
    def gravity(self) -> tuple[bool, int, int, list[str]]:
        """The words break ties, or two operators could each insist on another status."""
        words = [finding.detail for finding in self.findings]
        return not self.admitted, len(words), len(self.stored.containers), words


def assess(pod: NextPod, rules: NamespaceRules, advise: bool = True) -> Assessment:
    """Where the server's answer is random, return the worst one, and say so.

    Without `advise`, fixes aren't held to the other rules, which is for callers that only count.
    """
    if pod.vertical and (autoscaler := (pod := as_admitted(pod, rules)).vertical):
        pod = replace(
            pod, resources=autoscaled(autoscaler, pod.resources, rules.ranges), vertical=None
        )
    held, sure = rules.held_to(pod.labels)
    if advise or rules.group or not sure or pod.claims:
        return _assess(pod, rules, advise)
    return _assessed(pod.resources, held, pod.static, pod.unstored)


def as_admitted(pod: NextPod, rules: NamespaceRules) -> NextPod:
    """Without its VerticalPodAutoscaler, if that would never get to size it."""
    if not pod.vertical:
        return pod
    own = replace(pod, vertical=None, set_by=())
    invalid = pod.unstored and any(validate(for_version(pod.resources, rules.version), {}))
    # It has nothing to go by until a pod has run as its template says.
    has_run = pod.vertical.targets or assess(own, rules, advise=False).admitted
    return pod if has_run and not invalid else own


@remembered(4096, weight_of, lambda found: FINDING_BYTES * len(found.findings))
def _assessed(
    resources: PodResources, rules: NamespaceRules, static: bool, unstored: bool
) -> Assessment:
    """Unrelated workloads often ask for the same."""
    return _assess(NextPod(resources=resources, static=static, unstored=unstored), rules, False)


def _assess(pod: NextPod, rules: NamespaceRules, advise: bool) -> Assessment:
    outcomes = admit(for_version(pod.resources, rules.version), rules.ranges)
    options = [_judge(outcome, pod, rules, advise) for outcome in outcomes]
    if len(options) == 1:
        return options[0]
    chosen = max(options, key=lambda option: option.gravity)
    listed = ", ".join(f'"{limit_range.name}"' for limit_range in rules.ranges)
    fates = sorted({option.qos_class if option.admitted else "refused" for option in options})
    random = Finding.of(
        Check.RANDOM_DEFAULTS,
        "gets its defaults at random",
        f"LimitRanges {listed} set different defaults, so each pod has one of {len(options)}"
        f" outcomes ({' or '.join(fates)}); keep the defaults in one LimitRange",
    )
    others = tuple(option.stored for option in options if option is not chosen)
    return replace(chosen, findings=(*chosen.findings, random), others=others)


def _judge(outcome: Outcome, pod: NextPod, rules: NamespaceRules, advise: bool) -> Assessment:
    resources, ranges = outcome.judged, rules.ranges
    labels, ruling = _ruling(resources, pod, rules.selection)
    found = (
        *outcome.refusals,
        *(finding for claim in pod.claims for finding in check_claim(claim, ranges)),
        *of_first_containers(missing_values(resources, rules.quotas)),
        *larger_than_quota(resources, rules.quotas),
        *too_many_containers(resources, labels, rules.selection),
        *ruling.findings,
    )
    if advise:
        found = of_injected(advised(found, pod.resources, labels, rules), pod.injected)
        found = of_sized(found, pod.set_by)
    if pod.unstored:
        found += _template_refusals(for_version(pod.resources, rules.version), outcome.refusals)
    if pod.static:
        found = tuple(
            replace(f, breach=Breach("Audit", f.minimum)) if f.action else f for f in found
        )
    refusals = tuple(
        replace(f, headline=f"{f.headline} and refuses it")
        if f.minimum
        else replace(f, headline=f"{f.headline}, which refuses it")
        if f.key.policy_rule
        else f
        for f in found
        if f.action in (None, "Deny")
    )
    stranding = tuple(
        replace(finding, headline=NEVER_STARTS)
        for claim in resources.volumes
        for finding in check_claim(claim, ranges)
    )
    flagged = (finding for finding in found if finding.action not in (None, "Deny"))
    warnings = (*ruling.doubts, *of_first_containers(millibytes(pod.resources)))
    findings = (*refusals, *stranding, *flagged, *warnings)
    findings += _left_out(resources, findings)
    return Assessment(
        stored=outcome.stored,
        qos_class=qos_class(resources),
        refusals=refusals,
        findings=findings,
        stranding=stranding,
        others=(),
        before_storing=resources,
    )


def _template_refusals(own: PodResources, known: Iterable[Finding]) -> tuple[Finding, ...]:
    headline = "would itself be refused, as a template is validated without defaults"
    said = {finding.key for finding in known}
    found = of_first_containers(validate(own, {}))
    return tuple(replace(f, headline=headline) for f in found if f.key not in said)


def _left_out(resources: PodResources, findings: Iterable[Finding]) -> tuple[Finding, ...]:
    count = len(resources.containers)
    if count <= MAX_CONTAINERS or len({f.key.container for f in findings}) < MAX_CONTAINERS:
        return ()
    detail = (
        f"each check names at most {MAX_CONTAINERS} of its {count:,} containers;"
        " mend those and look again"
    )
    return (Finding.of(Check.FINDINGS_LEFT_OUT, "may have more", detail),)


def _ruling(
    resources: PodResources, pod: NextPod, selection: Selection
) -> tuple[PackedLabels, Violations]:
    ruling = breaches(resources, pod.labels, selection)
    if not (ruling.doubts and pod.ordinals):
        return pod.labels, ruling
    each = (
        (labels, breaches(resources, labels, selection))
        for labels in each_ordinal(pod.ordinals, pod.labels)
    )
    return max(
        each,
        key=lambda pair: (any(f.action == "Deny" for f in pair[1].findings), len(pair[1].findings)),
    )


def is_millibytes(resource: str, amount: int) -> bool:
    """`512m` for `512Mi`. Anything under a kilobyte is that mistake; `0.1Gi` is not."""
    return resource in ("memory", "ephemeral-storage") and 0 < amount < 1000 * 1000


def millibytes(resources: PodResources) -> Iterator[Finding]:
    for part in resources.parts:
        for side, amounts in (("request", part.requests), ("limit", part.limits)):
            for name, amount in sorted(amounts.items(), reverse=True):
                if is_millibytes(name, amount):
                    detail = (
                        f"{part.title}: {name} {side} {amount}m means thousandths of a byte;"
                        f" for mebibytes, write {amount}Mi"
                    )
                    yield Finding.of(
                        Check.MEMORY_IN_MILLIBYTES,
                        "asks for less than a kilobyte",
                        detail,
                        part.name or None,
                        path=value_path(side, name),
                    )


def fate(admitted: bool, findings: Iterable[Finding]) -> str | None:
    """The one heading that a workload is counted under, if any."""
    errors = [finding for finding in findings if finding.is_error]
    nodes = (Check.NO_NODE_FITS, Check.ROLLOUT_WAITS_FOR_ITSELF)
    if not admitted or any(not (f.key.policy or f.key.quota or f.rule in nodes) for f in errors):
        return "refused"
    if any(finding.rule in nodes for finding in errors):
        return "noNode"
    if any(finding.key.quota for finding in errors):
        return "overQuota"
    if any(finding.minimum for finding in errors):
        return "belowMinimum"
    return "breakingRules" if errors else None
