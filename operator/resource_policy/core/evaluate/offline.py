"""What manifests alone leave open about a namespace."""

from collections.abc import Iterable, Iterator

from resource_policy.core.evaluate.evaluation import Evaluation
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, some_names
from resource_policy.core.model.snapshot import AppliedView


def namespace_notes(evaluation: Evaluation, name: str) -> Iterator[Finding]:
    def note(rule: Check, headline: str, detail: str, *objects: str) -> Finding:
        return Finding.of(
            rule,
            f'namespace "{name}" {headline}',
            detail,
            subject=f"namespace/{name}",
            objects=objects,
        )

    snapshot, desired, rules = (
        evaluation.snapshot,
        evaluation.desired(name),
        evaluation.rules_alone(name),
    )
    view = snapshot.applied.get(name, AppliedView())
    for rule, made in (
        (Check.LIMIT_RANGE_CONFLICT, desired.limits),
        (Check.QUOTA_CONFLICT, desired.quota),
    ):
        for clash in (clash for clash in made.clashes if clash.reason != "Overridden"):
            yield note(
                rule,
                f'has a conflict for policy "{clash.policy}"',
                clash.message,
                clash.policy,
                clash.other,
            )
    missed = [f'"{policy}"' for policy in desired.undecided]
    if desired.unplaced:
        missed.append(f'the quota of "{desired.unplaced}"')
    if missed:
        detail = (
            f"its workloads were not checked against {', '.join(missed)}; add its Namespace"
            f" manifest, or pass --namespace-labels {name}:KEY=VALUE"
        )
        yield note(Check.NAMESPACE_LABELS_UNKNOWN, "has unknown labels", detail)
    elif not (rules.selection.policies or rules.ranges or rules.quotas):
        why = (
            "no policy selects it"
            if snapshot.policies or view.policies
            else "add a ResourcePolicy with -f"
        )
        yield note(
            Check.NO_POLICY_APPLIES,
            "has no policy and no LimitRange",
            f"only Kubernetes' own rules were checked; {why}",
        )
    for other in (n for n in view.other_ranges if n not in snapshot.limit_ranges.get(name, {})):
        detail = (
            f"its defaults were not applied; add `kubectl get limitrange {other} -o yaml` with -f"
        )
        yield note(Check.NOT_CHECKED, f'also has the LimitRange "{other}"', detail, other)


def group_notes(evaluation: Evaluation, namespaces: Iterable[str]) -> Iterator[tuple[str, Finding]]:
    """Each with the first namespace that it is about."""
    groups = {name: group for name in namespaces if (group := evaluation.rules_alone(name).group)}
    if untold := [name for name in groups if not evaluation.told(name)]:
        titles = tuple(sorted({groups[name].title for name in untold}))
        headline = f"{some_names(titles)} may have more namespaces than the input"
        detail = (
            f"only the workloads in {some_names(sorted(untold))} were held to the shared budget;"
            " `resource-policy plan` counts the whole group"
        )
        yield (
            untold[0],
            Finding.of(Check.GROUP_NOT_WHOLE, headline, detail, subject="groups", objects=titles),
        )
    # An export has a sum for the other namespaces, which can make the total look complete.
    if told := tuple(sorted(groups.keys() - untold)):
        headline = f"{some_names(told)} may have more workloads than the input"
        detail = "those were not held to the shared budget; `resource-policy plan` counts them all"
        yield (
            told[0],
            Finding.of(Check.GROUP_NOT_WHOLE, headline, detail, subject="workloads", objects=told),
        )
