"""Which of a remedy's edits a program may make, and what is left for a person to decide."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.core.model.findings import Finding
from resource_policy.core.model.next_pods import NextPod
from resource_policy.core.model.resources import PodResources
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.policy.remedy.advice import clash_words
from resource_policy.core.policy.remedy.edits import Edit, edit_words, remedy, with_examples
from resource_policy.core.workloads.assessment import as_admitted, assess, is_millibytes
from resource_policy.core.workloads.dependents import NO_DEPENDENTS, Dependents, Moved
from resource_policy.core.workloads.sized_elsewhere import is_left_to, setter_words


class Mending(Struct, frozen=True):
    edits: list[Edit]
    decisions: dict[str, list[str]]
    """By the name of the part that is left alone."""
    needs_sizes: bool = False
    """Whether some are left because nothing says how much CPU or memory they need."""


def mending(pod: NextPod, rules: NamespaceRules, dependents: Dependents = NO_DEPENDENTS) -> Mending:
    pod = as_admitted(pod, rules)
    found, decisions = remedy(pod.resources, pod.labels, rules), dict[str, list[str]]()
    # The finding itself says who sets such a value.
    found = replace(found, edits=[e for e in found.edits if not is_left_to(pod.set_by, e)])
    for (name, resource), sources in found.clashes.items():
        decisions.setdefault(name, []).append(clash_words(resource, sources))
    for edit in found.edits:
        if edit.amount is None and not edit.remove:
            decisions.setdefault(edit.part.name, []).append(edit.words)
        elif is_millibytes(edit.resource, edit.amount or 0):
            decisions.setdefault(edit.part.name, []).append(
                f"its {edit.resource} of {edit.value_words} is less than a kilobyte;"
                f" write {edit.amount}Mi if that is meant, and run this again"
            )
        elif edit.lowers and edit.resource != "cpu":
            # Less CPU slows a program down. Less of anything else can stop it.
            decisions.setdefault(edit.part.name, []).append(
                f"{edit.words} if it can do with less, or have the bound raised"
            )
    for name, effect in side_effects(pod, found.edits, rules, dependents):
        if name not in decisions and (own := [e for e in found.edits if e.part.name == name]):
            decisions[name] = [f"{edit_words(own)}, but {effect}"]
    if decisions and pod.resources.pod_level:
        decisions.setdefault("", [])  # Its edits build on the containers'.
    edits = [edit for edit in found.edits if edit.part.name not in decisions]
    if edits and (worse := new_errors(pod, edits, rules)):
        for edit in edits:
            decisions.setdefault(edit.part.name, []).append(
                f"{edit.words}, but then it {worse[0].message}"
            )
        edits = []
    left = {name: words for name, words in decisions.items() if words}
    return Mending(edits, left, any(edit.needs_size for edit in found.edits))


def side_effects(
    pod: NextPod, edits: list[Edit], rules: NamespaceRules, dependents: Dependents
) -> Iterator[Moved]:
    set_by = as_admitted(pod, rules).set_by
    left = [edit for edit in edits if is_left_to(set_by, edit)]
    for name in dict.fromkeys(edit.part.name for edit in left):
        yield name, setter_words(set_by, name, [e.resource for e in left if e.part.name == name])
    yield from _moved(pod, edits, rules, dependents)


def _moved(
    pod: NextPod, edits: list[Edit], rules: NamespaceRules, dependents: Dependents
) -> Iterator[Moved]:
    if edits and dependents != NO_DEPENDENTS:
        mended = replace(pod, resources=with_examples(pod.resources, edits))
        before, after = (assess(p, rules, advise=False).stored for p in (pod, mended))
        # A pod-level value that nobody wrote follows from the containers'.
        edited = dict.fromkeys(edit.part.name for edit in edits)
        for name, effect in dependents.moved(before, after):
            yield from ((part, effect) for part in ([name] if name in edited else edited))


def with_side_effects(
    findings: tuple[Finding, ...], pod: NextPod, rules: NamespaceRules, dependents: Dependents
) -> tuple[Finding, ...]:
    """Each piece of advice, with what following it would do besides."""
    if dependents == NO_DEPENDENTS or not any(found.proposal for found in findings):
        return findings
    edits = remedy(pod.resources, pod.labels, rules).edits

    def cautioned(found: Finding) -> Finding:
        names = {name for name, _, _ in found.proposal}
        own = [e for e in edits if e.part.name == found.key.container and e.resource in names]
        effects = dict.fromkeys(words for _, words in _moved(pod, own, rules, dependents))
        return replace(found, detail=", but ".join((found.detail, *effects)))

    return tuple(map(cautioned, findings))


def new_errors(pod: NextPod, edits: list[Edit], rules: NamespaceRules) -> list[Finding]:
    def errors(resources: PodResources) -> dict[object, Finding]:
        found = assess(replace(pod, resources=resources), rules).findings
        return {f.key: f for f in found if f.is_error}

    before = errors(pod.resources)
    return [
        found
        for key, found in errors(with_examples(pod.resources, edits)).items()
        if key not in before
    ]


def first_memory_limits(stored: PodResources, edits: list[Edit]) -> list[Edit]:
    """Those that cap the memory of a part that has had no cap, not even by default."""
    capped = {part.name for part in stored.parts if part.limits.get("memory")}
    return [
        edit
        for edit in edits
        if (edit.side, edit.resource) == ("limits", "memory")
        and edit.amount
        and edit.part.name not in capped
    ]
