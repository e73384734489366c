"""`resource-policy check`: what a cluster would do with these manifests, offline."""

from collections import Counter
from dataclasses import dataclass

from resource_policy.commands.baseline import Baseline
from resource_policy.commands.ignoring import Ignoring
from resource_policy.commands.inputs import FailOn, Inputs, fails, without_collection
from resource_policy.commands.judgement import Judgement, trace
from resource_policy.core.model.catalogue import Check
from resource_policy.core.workloads.assessment import fate
from resource_policy.files.manifests.found import Manifests


@dataclass(frozen=True, kw_only=True)
class Checked:
    found: Manifests
    judgement: Judgement
    mended: int | None
    """How many findings of the baseline are gone, if one was given."""
    ignored: int

    def fails(self, fail_on: FailOn) -> bool:
        new = (located.finding for located in self.judgement.findings if not located.known)
        return fails((f for f in new if f.rule != Check.NAMESPACE_LABELS_UNKNOWN), fail_on)

    @property
    def fates(self) -> Counter[str | None]:
        return Counter(fate(judged.admitted, judged.errors) for judged in self.judgement.workloads)

    @property
    def not_checked(self) -> int:
        """How many objects seem to make pods, and were not judged."""
        notes = [note.finding for note in self.judgement.notes]
        unfollowed = sum(len(f.objects) for f in notes if f.rule == Check.NOT_FOLLOWED)
        return unfollowed + sum(
            len(f.objects) or 1 for f in notes if f.rule == Check.KIND_NOT_CHECKED
        )


def check(inputs: Inputs, baseline: str | None, ignoring: Ignoring) -> Checked:
    earlier = Baseline(baseline) if baseline else None
    found, judging = inputs.read()
    with without_collection():
        judgement = judging(found)
    trace(judgement, found)
    mended = earlier.mark(judgement, found) if earlier else None
    judgement.silence(ignoring)
    return Checked(found=found, judgement=judgement, mended=mended, ignored=ignoring.count)
