"""Adding what Flux or Argo CD would sync to what was found in files, cluster by cluster."""

from collections.abc import Iterator

from resource_policy.api import names
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.records import Namespace
from resource_policy.files.adding import add_traced, noting
from resource_policy.files.errors import InputError, NotFollowedError
from resource_policy.files.manifests.found import Manifests, Releases
from resource_policy.files.manifests.manifest import Spot
from resource_policy.files.manifests.passed_over import Note
from resource_policy.files.sources.gitops.mending import OfRelease
from resource_policy.files.sources.gitops.source import GitOps
from resource_policy.files.sources.gitops.units import Object
from resource_policy.files.sources.gitops.walk import Gap, Walk
from resource_policy.files.text import Content
from resource_policy.files.yaml.documents import has_documents


def add_synced(found: Manifests, source: GitOps) -> None:
    """All else that was found counts in each cluster."""
    outputs: dict[str, list[Content]] = {}
    for name, (walk, unit) in source.units.items():
        parts = (walk.entry.name if source.walks[1:] else "", unit.cluster)
        if has_documents((output := source.build(name, {})).text):
            outputs.setdefault(", ".join(filter(None, parts)), []).append(output)
    for walk in source.walks:
        found.notes += _notes(walk)
        found.errors += (
            _error(gap) for gap in walk.gaps if not isinstance(gap.error, NotFollowedError)
        )
    several = {
        cluster: found.fork(cluster or "in-cluster") for cluster in outputs if len(outputs) > 1
    }
    found.clusters = list(several.values())
    for cluster, own in outputs.items():
        for output in own:
            _add_output(several.get(cluster, found), output, source)
    found.objects += len(source.units) + len(source.gaps)
    found.contents |= source.contents
    found.releases = Releases(
        sum(w.judged for w in source.walks), sum(w.releases for w in source.walks)
    )


def _add_output(found: Manifests, output: Content, source: GitOps) -> None:
    unit, first = source.units[output.file][1], len(found.subjects)
    with noting(found):
        add_traced(found, output, unit.namespace, source)
    if isinstance(mender := source.mender(output.file), OfRelease):
        mender.keys.manifests = found.workloads_from(first)
    if unit.namespace_labels:
        labels = unit.namespace_labels | {names.NAMESPACE_NAME_LABEL: unit.namespace}
        found.namespaces.setdefault(unit.namespace, Namespace(name=unit.namespace, labels=labels))


def _notes(walk: Walk) -> Iterator[Note]:
    for gap in (one for one in walk.gaps if isinstance(one.error, NotFollowedError)):
        yield _note(walk, gap.deployer, "was not followed", gap.error.cause)
    for unit in (one for one in walk.units if one.doubts):
        yield _note(walk, unit.deployer, "was followed only in part", "; ".join(unit.doubts))


def _note(walk: Walk, deployer: Object | None, outcome: str, why: str) -> Note:
    title, spot = (
        (deployer.title, deployer.spot) if deployer else (walk.entry.name, Spot(walk.entry.name, 1))
    )
    suffix = " in part" if outcome.endswith("part") else ""
    note = Finding.of(Check.NOT_FOLLOWED, f"{title} {outcome}", why, subject=f"{title}{suffix}")
    return note, spot.file, spot.line


def _error(gap: Gap) -> InputError:
    """At the line that is wrong if that is known, and else at the deployer."""
    error, deployer = gap.error, gap.deployer
    if deployer and not error.line:
        where = f"{error.file}: " if error.file else ""
        error = InputError(f"{deployer.title}: {where}{error.cause}", *deployer.spot[:2])
    error.bears_on = gap.error.bears_on
    return error
