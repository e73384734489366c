"""What becomes of each workload in a scenario, and of the scenario as a whole."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import Literal, NamedTuple, get_args

from msgspec import Struct

from resource_policy.core.model.findings import Finding
from resource_policy.core.model.records import Ref

Verdict = Literal["Stranded", "MayStrand", "Unknown", "LikelyFits", "Fits"]
Drain = Literal["Refused", "Hangs", "Unknown", "Completes"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
DRAINS: tuple[Drain, ...] = get_args(Drain)
"""The worst comes first in both."""


class WorkloadId(NamedTuple):
    namespace: str
    ref: Ref


class Fate(Struct, frozen=True, kw_only=True):
    owner: WorkloadId
    verdict: Verdict
    pods: int
    """Those that have to move, or are new."""
    findings: tuple[Finding, ...]


class NodesNeeded(Struct, frozen=True):
    at_least: int
    enough: int
    models: tuple[tuple[str, int], ...] = ()
    """Which nodes make up `enough`, in words, and how many of each."""


class Result(Struct, frozen=True, kw_only=True):
    name: str
    verdict: Verdict
    drain: Drain | None
    nodes_needed: NodesNeeded | None
    workloads: list[Fate]

    @property
    def gravity(self) -> tuple[int, int, int]:
        """The worst sorts first."""
        stuck = self.drain in ("Refused", "Hangs")
        hurt = sum(fate.pods for fate in self.workloads if fate.findings)
        return min(2 * VERDICTS.index(self.verdict), 1 if stuck else 99), not stuck, -hurt


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=VERDICTS.index, default="Fits")


class Fates:
    """Gathers what each check finds."""

    def __init__(self) -> None:
        self.pods = Counter[WorkloadId]()
        self.stranded = Counter[WorkloadId]()
        """How many of its pods are sure not to come back."""
        self.beyond_nodes = False
        """Whether more nodes wouldn't mend all of it."""
        self._verdicts: dict[WorkloadId, Verdict] = {}
        self._findings: dict[WorkloadId, dict[object, Finding]] = {}
        self._doomed: list[set[str]] = []
        self._drains: dict[WorkloadId, Drain] = {}

    def note(self, owner: WorkloadId, verdict: Verdict, *findings: Finding) -> None:
        self._verdicts[owner] = worst((verdict, self._verdicts.get(owner, "Fits")))
        for finding in findings:
            own = self._findings.setdefault(owner, {})
            if finding.key not in own or finding.is_error > own[finding.key].is_error:
                own[finding.key] = finding

    def lose(self, owner: WorkloadId, *findings: Finding, pods: int = 1) -> None:
        """For a cause other than a lack of nodes."""
        self.note(owner, "Stranded", *findings)
        self.stranded[owner] += pods
        self.beyond_nodes = True

    def doom(self, owners: Iterable[WorkloadId], or_any: bool = False) -> None:
        """One of them is stranded, though which depends on the order."""
        self._doomed.append({""} if or_any else {owner.namespace for owner in owners})

    def stop_drain(self, owner: WorkloadId, drain: Drain, *findings: Finding) -> None:
        self._drains[owner] = min(drain, self._drains.get(owner, drain), key=DRAINS.index)
        self.note(owner, "Unknown" if drain == "Unknown" else "Fits", *findings)

    def add(self, step: "Fates") -> None:
        """All but its counts of pods."""
        self.beyond_nodes |= step.beyond_nodes
        self._doomed += step._doomed
        for owner, verdict in step._verdicts.items():
            self.note(owner, verdict, *step.findings(owner))
        for owner, drain in step._drains.items():
            self.stop_drain(owner, drain)

    def verdict(self, owner: WorkloadId) -> Verdict:
        return self._verdicts.get(owner, "Fits")

    def findings(self, owner: WorkloadId) -> tuple[Finding, ...]:
        return tuple(self._findings.get(owner, {}).values())

    @property
    def troubled(self) -> Collection[WorkloadId]:
        return self._findings.keys()

    def result(
        self,
        name: str,
        drains: bool,
        needed: NodesNeeded | None,
        shown: Callable[[str], bool],
        every: bool = True,
    ) -> Result:
        """For the namespaces that are `shown`, and for whatever else holds up the drain.

        Without `every`, it lists only those in trouble.
        """
        owners = [o for o in {**self.pods, **self._verdicts} if shown(o.namespace)]
        doomed = any(all(map(shown, homes)) for homes in self._doomed)
        fates = [
            Fate(owner=o, verdict=self.verdict(o), pods=self.pods[o], findings=self.findings(o))
            for o in dict.fromkeys((*owners, *self._drains))
            if every or self._findings.get(o)
        ]
        fates.sort(
            key=lambda f: (
                VERDICTS.index(f.verdict),
                not f.findings,
                f.owner.namespace,
                f.owner.ref.name,
            )
        )
        return Result(
            name=name,
            verdict="Stranded" if doomed else worst(map(self.verdict, owners)),
            drain=min(self._drains.values(), key=DRAINS.index, default="Completes")
            if drains
            else None,
            nodes_needed=None if self.beyond_nodes else needed,
            workloads=fates,
        )
