"""Making each finding's fix agree with everything else that applies to the pod.

A check words its fix from its own rule alone. Where another rule would refuse the result, the
fix is replaced by the remedy's, which meets them all.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from resource_policy.api.rules import MAX_CONTAINERS
from resource_policy.core.model.caching import remembered
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.quotas import Quota
from resource_policy.core.model.records import PackedLabels, Profile
from resource_policy.core.model.shape import Container, Shape, as_submitted, weight_of
from resource_policy.core.policy.regime import Regime
from resource_policy.core.policy.remedy import Remedy, edit_words, remedy
from resource_policy.core.policy.solver import Pair, Problem

_FROM_A_RANGE = ("below-min", "above-max", "above-ratio")


def advised(
    findings: tuple[Finding, ...], own: Shape, labels: PackedLabels, regime: Regime
) -> tuple[Finding, ...]:
    """`own` is the pod as submitted. One with more containers than are worded keeps its words."""
    if not findings or len(own.containers) > MAX_CONTAINERS:
        return findings
    quotas = tuple(Quota(quota.name, quota.terms) for quota in regime.quotas)
    return _all_advised(
        findings, own, replace(regime, selection=regime.selection.binding(labels), quotas=quotas)
    )


@remembered(2048, lambda findings, own, _: 500 * len(findings) + weight_of(own))
def _all_advised(findings: tuple[Finding, ...], own: Shape, regime: Regime) -> tuple[Finding, ...]:
    found, parts = remedy(own, b"{}", regime), {part.name: part for part in own.parts}
    return tuple(
        _advised(finding, part, found)
        if (part := parts.get(finding.container or "")) and not finding.claim
        else finding
        for finding in findings
    )


def advised_running(
    findings: tuple[Finding, ...], profile: Profile, regime: Regime
) -> tuple[Finding, ...]:
    """The advice on a running pod is for its manifest, and so for its replacement."""
    own = as_submitted(profile.shape, profile.defaulted)
    return advised(findings, own, profile.labels, regime)


def _advised(finding: Finding, part: Container, found: Remedy) -> Finding:
    resources = [name for name, _, _ in finding.proposal] or [finding.resource or ""]
    problems = [found.problems[key] for n in resources if (key := (part.name, n)) in found.problems]
    if not finding.fault or len(problems) < len(resources):
        return finding
    clashes = [
        (n, found.clashes[part.name, n]) for n in resources if (part.name, n) in found.clashes
    ]
    if not clashes and _agrees(finding, problems):
        return finding
    edits = [e for e in found.edits if e.part.name == part.name and e.resource in resources]
    steps = [edit_words(edits)] if edits else []
    steps += (clash_words(name, sources) for name, sources in clashes)
    untouched = set(resources) - {edit.resource for edit in edits} - {name for name, _ in clashes}
    if edits and untouched:
        steps.append(f"a new pod gets its {' and '.join(sorted(untouched))} from today's defaults")
    if not steps and finding.action is None:
        # It is the pod-level values that give way.
        above = [
            edit for edit in found.edits if edit.part.role == "pod" and edit.resource in resources
        ]
        if not above:
            return finding
        steps = [f"in the pod-level resources, {edit_words(above)}"]
    wanted = next((edit.amount for edit in edits if edit.path == finding.path), None)
    fix = (
        "; ".join(steps)
        or "the other changes mend it, or today's defaults once the pod is re-created"
    )
    return replace(finding, detail=f"{part.title}: {finding.fault}; {fix}", wanted=wanted)


def clash_words(resource: str, sources: Sequence[str]) -> str:
    if len(sources) == 1:
        return f"no {resource} value that Kubernetes accepts can meet {sources[0]}"
    both = "both" if len(sources) == 2 else "all of"
    return f"no {resource} value can meet {both} {' and '.join(sources)}; change one of them"


def _agrees(finding: Finding, problems: list[Problem]) -> bool:
    def alone(problem: Problem) -> bool:
        """Whether the finding's own rule is all that restricts the choice."""
        sources = {need.source for need in problem.needs}
        return len(sources) <= (finding.rule in _FROM_A_RANGE) and len(problem.defaults) == 1

    if not finding.proposal:
        # Its words name a range, such as "1Gi or more", which holds if just its own side moves.
        (problem,) = problems
        request, limit = problem.own
        pair = (finding.wanted, limit) if finding.side == "request" else (request, finding.wanted)
        return alone(problem) and (finding.wanted is None or problem.met_by(pair))
    return all(
        _works(problem, (request, limit))
        for problem, (_, request, limit) in zip(problems, finding.proposal, strict=True)
    )


def _works(problem: Problem, pair: Pair) -> bool:
    if pair != (None, None):
        return problem.met_by(pair)
    others = len({need.source for need in problem.needs}) > 1
    return not others and problem.span == (None, None) and problem.defaults == ((None, None),)
