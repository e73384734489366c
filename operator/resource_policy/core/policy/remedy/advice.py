"""Giving each fault its fix. The words come from the remedy, which meets all that applies at once.

So all the findings on one resource of one container carry the same advice. A refusal that no
amount mends, such as that of a misspelt resource, keeps the words of the check that found it.
"""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from resource_policy.api.rules import MAX_CONTAINERS
from resource_policy.core.model.caching import remembered
from resource_policy.core.model.findings import FINDING_BYTES, Fault, Finding
from resource_policy.core.model.records import PackedLabels, Profile
from resource_policy.core.model.resources import Container, PodResources, as_submitted, weight_of
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.policy.remedy.edits import Remedy, edit_words, remedy
from resource_policy.core.policy.remedy.solver import Pair, Problem, solve


def advised(
    findings: tuple[Finding, ...], own: PodResources, labels: PackedLabels, rules: NamespaceRules
) -> tuple[Finding, ...]:
    """`own` is the pod as submitted."""
    return _all_advised(findings, own, rules.held_to(labels)[0]) if findings else findings


@remembered(2048, lambda findings, own, _: FINDING_BYTES * len(findings) + weight_of(own))
def _all_advised(
    findings: tuple[Finding, ...], own: PodResources, rules: NamespaceRules
) -> tuple[Finding, ...]:
    only = (
        {f.key.container or "" for f in findings} if len(own.containers) > MAX_CONTAINERS else None
    )
    found, parts = remedy(own, b"{}", rules, only), {part.name: part for part in own.parts}
    return tuple(
        _advised(finding, part, found)
        if (part := parts.get(finding.key.container or ""))
        and finding.fault
        and not finding.key.claim
        else finding
        for finding in findings
    )


def advised_running(
    findings: tuple[Finding, ...], profile: Profile, rules: NamespaceRules
) -> tuple[Finding, ...]:
    """The advice on a running pod is for its manifest, and so for its replacement."""
    own = as_submitted(profile.resources, profile.defaulted)
    return advised(findings, own, profile.labels, rules)


def of_injected(findings: tuple[Finding, ...], injected: Collection[str]) -> tuple[Finding, ...]:
    """A container that a webhook adds can't be mended in the manifest."""

    def marked(found: Finding) -> Finding:
        words = (
            "; it is injected, so change that in its injector's settings and not in the manifest"
        )
        if found.key.policy_rule:
            words += f', or add it to exceptContainers of rule "{found.key.policy_rule}"'
        elif found.minimum:
            words += ", or exempt the pod"
        return replace(found, detail=found.detail + words)

    if not injected:
        return findings
    return tuple(marked(found) if found.key.container in injected else found for found in findings)


def _advised(finding: Finding, part: Container, found: Remedy) -> Finding:
    resources = [name for name, _, _ in finding.proposal] or [finding.key.resource or ""]
    edits = [edit for edit in found.edits if edit.resource in resources]
    own = [edit for edit in edits if edit.part.name == part.name]
    problems = {name: found.problems.get((part.name, name)) for name in resources}
    steps, untouched = [], []
    for name, problem in problems.items():
        if sources := found.clashes.get((part.name, name)):
            steps.append(clash_words(name, sources))
        elif mine := [edit for edit in own if edit.resource == name]:
            both = len(resources) == 1 and problem and _evens_out(problem)
            steps.append(f"set both to {mine[0].value_words}" if both else edit_words(mine))
        else:
            untouched.append(name)
    if not steps and (above := [edit for edit in edits if edit.part.role == "pod"]):
        steps = [f"in the pod-level resources, {edit_words(above)}"]
    elif not steps and finding.action is None:
        return finding
    elif untouched:
        how = f"gets its {' and '.join(untouched)} from today's defaults"
        steps.append(
            f"a new pod {how if own else 'is mended by the other changes or the defaults'}"
        )
    # A default never replaces an explicit zero, and never reaches pod-level resources.
    stated = part.role == "pod" or any(name in part.requests | part.limits for name in resources)
    defaultable = own and not (stated or untouched) and all(edit.amount is None for edit in own)
    fix = "; ".join(steps) + (", or give the namespace a default" if defaultable else "")
    proposal = tuple((name, *_result(problem)) for name, problem in problems.items())
    wanted = next((edit.amount for edit in own if edit.path == finding.path), None)
    detail = f"{part.title}: {finding.fault_words}; {fix}"
    return replace(
        finding,
        detail=detail,
        wanted=wanted,
        fault=Fault(finding.fault_words, finding.side, proposal),
    )


def _result(problem: Problem | None) -> Pair:
    """What the container gets once it is mended, unless that is for its owner to choose."""
    if problem is None or (solution := solve(problem)).chosen or solution.clash:
        return None, None
    return problem.stored(solution.own)[0]


def _evens_out(problem: Problem) -> bool:
    """Whether the smaller of a request and a limit that must be equal rises to the larger."""
    request, limit = problem.stored(problem.own)[0]
    larger = max(request, limit) if request and limit else 0
    return _result(problem) == (larger, larger) and any(need.equal for need in problem.needs)


def clash_words(resource: str, sources: Sequence[str]) -> str:
    if len(sources) == 1:
        return f"no {resource} value that Kubernetes accepts can meet {sources[0]}"
    both = "both" if len(sources) == 2 else "all of"
    return f"no {resource} value can meet {both} {' and '.join(sources)}; change one of them"
