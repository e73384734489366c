"""Adding what Flux or Argo CD would sync to what was found in files, cluster by cluster."""

from collections.abc import Iterator

from resource_policy.api import names
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, not_checked
from resource_policy.core.model.records import Namespace
from resource_policy.files.adding import add_traced, noting
from resource_policy.files.errors import InputError, NotFollowedError, without_credentials
from resource_policy.files.manifests.found import Manifests, Releases
from resource_policy.files.manifests.manifest import Spot
from resource_policy.files.manifests.passed_over import Note
from resource_policy.files.sources.gitops.mending import OfRelease
from resource_policy.files.sources.gitops.source import GitOps
from resource_policy.files.sources.gitops.units import Object
from resource_policy.files.sources.gitops.walk import Gap, Walk
from resource_policy.files.text import Content
from resource_policy.files.yaml.documents import UNRENDERED, has_documents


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
        sum(len(w.whole) for w in source.walks), sum(w.releases for w in source.walks)
    )


def _add_output(found: Manifests, output: Content, source: GitOps) -> None:
    (walk, unit), first, errors = source.units[output.file], len(found.subjects), len(found.errors)
    with noting(found):
        add_traced(found, output, unit.namespace, source)
    unread = unit.doubts or (unit.deployer and unit.deployer.unit.doubts)
    for error in [one for one in found.errors[errors:] if unread and UNRENDERED in one.cause]:
        found.errors.remove(error)
        why = error.cause.replace(
            UNRENDERED, "a variable that is unknown, so that object was not judged"
        )
        found.notes.append(_note(walk, unit.deployer, why, in_part=True))
        walk.whole.discard(unit)
    if isinstance(mender := source.mender(output.file), OfRelease):
        mender.keys.manifests = found.workloads_from(first)
    if unit.namespace_labels:
        labels = unit.namespace_labels | {names.NAMESPACE_NAME_LABEL: unit.namespace}
        found.namespaces.setdefault(unit.namespace, Namespace(name=unit.namespace, labels=labels))


def _notes(walk: Walk) -> Iterator[Note]:
    for gap in (one for one in walk.gaps if isinstance(one.error, NotFollowedError)):
        yield _note(walk, gap.deployer, gap.error.cause, in_part=gap.deployer is None)
    for unit in (one for one in walk.units if one.doubts):
        yield _note(walk, unit.deployer, "; ".join(unit.doubts), in_part=True)
    if (address := walk.context.assumed) and walk.entry.repository.remotes:
        headline = f"{address} was taken for this repository"
        detail = "its paths exist here, but no Git remote has that address; add one if it is right"
        yield not_checked("repository", headline, detail), walk.entry.name, 1


def _note(walk: Walk, deployer: Object | None, why: str, in_part: bool) -> Note:
    title, spot = (
        (deployer.title, deployer.spot) if deployer else (walk.entry.name, Spot(walk.entry.name, 1))
    )
    note = Finding.of(
        Check.NOT_FOLLOWED,
        f"{title} was {'followed only in part' if in_part else 'not followed'}",
        without_credentials(why),
        subject=title,
        objects=() if in_part else (title,),
    )
    return note, spot.file, spot.line


def _error(gap: Gap) -> InputError:
    """At the line that is wrong if that is known, and else at the deployer."""
    error, deployer = gap.error, gap.deployer
    if deployer and not error.line:
        where = f"{error.file}: " if error.file else ""
        error = InputError(f"{deployer.title}: {where}{error.cause}", *deployer.spot[:2])
    error.bears_on = gap.error.bears_on
    return error
