"""The fate of a pod that is yet to be created, under LimitRanges and policies together."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api.policy import QosClass
from resource_policy.core.apiserver.admission import Outcome, admit
from resource_policy.core.apiserver.bounds import check_claim
from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.limits import Claim, Range
from resource_policy.core.model.records import PackedLabels
from resource_policy.core.model.shape import Shape
from resource_policy.core.policy.ruling import breaches
from resource_policy.core.policy.selection import Selection


class NextPod(Struct, frozen=True):
    """A pod as its controller would submit it."""

    shape: Shape
    labels: PackedLabels = b"{}"
    claims: tuple[Claim, ...] = ()


class Assessment(Struct, frozen=True):
    stored: Shape
    qos_class: QosClass
    refusals: tuple[Finding, ...]
    findings: tuple[Finding, ...]
    """The refusals, and all else that was found."""

    @property
    def admitted(self) -> bool:
        return not self.refusals

    @property
    def gravity(self) -> tuple[bool, int, int, list[str]]:
        """The words break ties, or two operators could each insist on another status."""
        words = [finding.detail for finding in self.findings]
        return not self.admitted, len(words), len(self.stored.containers), words


def assess(pod: NextPod, ranges: tuple[Range, ...], selection: Selection) -> Assessment:
    """Where the server's answer is random, return the worst one, and say so."""
    claims = tuple(finding for claim in pod.claims for finding in check_claim(claim, ranges))
    options = [_judge(outcome, pod, claims, selection) for outcome in admit(pod.shape, ranges)]
    if len(options) == 1:
        return options[0]
    chosen = worst(options)
    listed = ", ".join(f'"{limit_range.name}"' for limit_range in ranges)
    fates = sorted({option.qos_class if option.admitted else "refused" for option in options})
    random = Finding(
        "random-defaults",
        "warning",
        "gets its defaults at random",
        f"LimitRanges {listed} set different defaults, so each pod has one of {len(options)}"
        f" outcomes ({' or '.join(fates)}); keep the defaults in one LimitRange",
    )
    return replace(chosen, findings=(*chosen.findings, random))


def worst(assessments: Iterable[Assessment]) -> Assessment:
    return max(assessments, key=lambda assessment: assessment.gravity)


def _judge(
    outcome: Outcome, pod: NextPod, claims: tuple[Finding, ...], selection: Selection
) -> Assessment:
    broken = breaches(outcome.judged, pod.labels, selection).findings
    denied = (
        replace(f, headline=f"{f.headline} and refuses it") for f in broken if f.action == "Deny"
    )
    refusals = (*outcome.refusals, *claims, *denied)
    flagged = (finding for finding in broken if finding.action != "Deny")
    return Assessment(outcome.stored, qos_class(outcome.judged), refusals, (*refusals, *flagged))
