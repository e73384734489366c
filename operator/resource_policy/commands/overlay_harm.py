"""Whether an edit of a base leaves an overlay worse off, judged as `check -k` would."""

import dataclasses

from resource_policy.commands.judgement import Judged, Judging
from resource_policy.commands.sizes_file import Sizes
from resource_policy.core.model.resources import CPU_AND_MEMORY, PodResources
from resource_policy.core.sizing.resizing import pair_of
from resource_policy.files.adding import add_source
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.found import Manifests
from resource_policy.files.manifests.passed_over import PassedOver
from resource_policy.files.text import Content


def harm(
    found: Manifests,
    judging: Judging,
    namespace: str,
    before: Content,
    after: Content,
    sizes: Sizes | None = None,
) -> str | None:
    try:
        old, new = (judging(_under(found, source, namespace)) for source in (before, after))
    except InputError as error:
        return f"uses it and can't be judged ({error.cause})"
    if new.unknown_labels:
        return f"uses it and can't be judged ({new.unknown_labels[0].message})"
    for was, now in zip(old.workloads, new.workloads, strict=False):
        title = f"{now.manifest.kind}/{now.manifest.name}"
        known = {located.finding.key for located in was.findings}
        for finding in (located.finding for located in now.findings):
            if finding.is_error and finding.key not in known:
                return f"would be worse off: its {title} then {finding.headline}" + (
                    f" ({finding.fault_words})" if finding.fault else ""
                )
        if was.assessment and now.assessment:
            if sizes and not _is_measured(was.assessment.stored, now, sizes):
                return (
                    f"would get sizes for {now.manifest.title} that were not measured there;"
                    " give each overlay with -k, and not its base with -f"
                )
            for _, effect in now.dependents.moved(was.assessment.stored, now.assessment.stored):
                return f"would be changed further: in its {title}, {effect}"
    return None


def _is_measured(before: PodResources, now: Judged, sizes: Sizes) -> bool:
    """What one environment uses says nothing of another that shares its base."""
    own = (sizes[now.manifest.title].containers if now.manifest.title in sizes else None) or {}
    after = now.assessment.stored if now.assessment else before
    return all(
        new.name in own and pair_of(own[new.name].after, name) == pair_of(new, name)
        for old, new in zip(before.containers, after.containers, strict=False)
        for name in CPU_AND_MEMORY
        if pair_of(old, name) != pair_of(new, name)
    )


def _under(found: Manifests, source: Content, namespace: str) -> Manifests:
    """An overlay's objects, with the rules of the whole input."""
    rules = dataclasses.replace(
        found.fork(), autoscalers={}, subjects=[], notes=[], errors=[], passed_over=PassedOver()
    )
    add_source(rules, source, namespace)
    if rules.errors:
        raise rules.errors[0]
    return rules
