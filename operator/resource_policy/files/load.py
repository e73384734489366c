"""What users' files hold: policies, namespaces, LimitRanges, quotas and workloads."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence

from resource_policy.core.apiserver.versions import NEWEST_TESTED
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, not_checked, some_names
from resource_policy.files.adding import add_source, add_traced, noting
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.found import Manifests
from resource_policy.files.sources.gitops.context import Entry
from resource_policy.files.sources.gitops.source import GitOps
from resource_policy.files.sources.gitops.units import Release
from resource_policy.files.sources.helm.rendering import Chart
from resource_policy.files.sources.helm.source import HelmChart
from resource_policy.files.sources.helm.store import ChartStore
from resource_policy.files.sources.kustomize import building as kustomize
from resource_policy.files.sources.kustomize.source import Kustomization
from resource_policy.files.sources.plain import PlainFiles
from resource_policy.files.sources.tools import Tools
from resource_policy.files.synced import add_synced
from resource_policy.files.text import Content, find_files, read_source

_OF_RULES = re.compile(
    r"resourcepol|namespaceSelector|limitrange|resourcequota|priorityclass|autoscal|scaledobject"
    r"|kind\W+namespace|kustomiz",
    re.IGNORECASE,
)
_A_RULE = re.compile(
    rb"kind\W+(\w*ResourcePolicy|LimitRange|ResourceQuota|Namespace|PriorityClass)\b"
)


def read_all(
    paths: Iterable[str],
    namespace: str,
    exclude: Sequence[str] = (),
    built: Sequence[str] = (),
    charts: Sequence[Chart] = (),
    synced: Sequence[str] = (),
    tools: Tools | None = None,
) -> Manifests:
    """Where an object is given twice, the later one stands, as after `kubectl apply`."""
    found, files, tools = (
        Manifests(),
        [],
        tools or Tools(version=NEWEST_TESTED, charts=ChartStore()),
    )
    entries = {os.path.realpath(given): given for given in synced}.values()
    gitops = (
        GitOps([Entry(given, tools, namespace, exclude) for given in entries]) if synced else None
    )
    taken = [name for chart in charts for name in (chart.path, *(s.file for s in chart.values))]
    for entry in find_files(paths, exclude, [*taken, *(_taken_by(gitops) if gitops else ())]):
        if isinstance(entry, InputError):
            found.errors.append(entry)
        else:
            files.append(entry)
    overlays = kustomize.Overlays([file for file, _ in files])
    found.bases, plain = overlays.bases(), PlainFiles(found.contents)
    for file, named in (entry for entry in files if not overlays.is_patch(entry[0])):
        with noting(found):
            source = read_source(file, named)
            if not source.rendered:
                found.contents[source.file], found.sources[source.file] = source.data, plain
            _add_file(found, source, namespace)
    for folder in built:
        with noting(found):
            overlay = Kustomization(kustomize.file_of(folder), tools)
            source = overlay.build(overlay.file, {})
            found.overlays.append(overlay)
            add_traced(found, source, namespace, overlay)
    for chart in charts:
        with noting(found):
            _add_chart(found, chart)
    if gitops:
        add_synced(found, gitops)
    known = {os.path.realpath(overlay.file): overlay for overlay in found.overlays}
    for other in overlays.whole():
        known.setdefault(os.path.realpath(other), Kustomization(str(other), tools))
    found.overlays = list(known.values())
    found.notes += found.passed_over.notes()
    for kustomization in (unbuilt := list(overlays.unbuilt(built))):
        detail = (
            f"its patches and other changes were not judged;"
            f" pass -k {shlex.quote(str(kustomization.parent))}"
        )
        note = Finding.of(
            Check.KUSTOMIZATION_NOT_BUILT,
            "the kustomization was not built",
            detail,
            objects=(str(kustomization.parent),),
        )
        found.notes.append((note, str(kustomization), 1))
    if not (found.objects or found.errors):
        cause = "no Kubernetes objects found" + (
            "; to build a kustomization, use -k" if unbuilt else ""
        )
        found.errors.append(InputError(cause, ", ".join(file for file, _ in files[:3])))
    return found


def _taken_by(gitops: GitOps) -> Iterator[str]:
    """As a hook gives all changed files. A rule that is given counts in every cluster."""
    charts = (unit.folder for _, unit in gitops.units.values() if isinstance(unit, Release))
    yield from (
        str(chart / part) for chart in charts for part in ("templates", "charts", "Chart.yaml")
    )
    yield from (file for file, data in gitops.contents.items() if not _A_RULE.search(data))


def _add_chart(found: Manifests, chart: Chart) -> None:
    source, first = HelmChart(chart), len(found.subjects)
    found.contents |= {s.file: s.data for s in chart.values if not s.rendered}
    add_traced(found, source.keys.rendered, chart.namespace, source)
    source.keys.manifests = found.workloads_from(first)
    if "--is-upgrade" not in chart.options and (guarded := source.keys.values.on_upgrade):
        detail = f"{some_names(guarded)} may differ then; add --helm-option --is-upgrade"
        note = not_checked("upgrade", "an upgrade was not checked", detail, objects=tuple(guarded))
        found.notes.append((note, chart.path, 1))


def _add_file(found: Manifests, source: Content, namespace: str) -> None:
    try:
        add_source(found, source, namespace)
    except InputError as error:
        # One that was named and shows no kind may be a policy that was cut short.
        known = "kind:" in source.text or not source.named
        if known and not (_OF_RULES.search(source.text) or kustomize.is_kustomization(source.file)):
            error.bears_on = ""
        raise
