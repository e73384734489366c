"""What users' files hold: policies, namespaces, LimitRanges, quotas and workloads."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, not_checked, some_names
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.found import Manifests
from resource_policy.files.manifests.lint import Linter
from resource_policy.files.manifests.manifest import Place, Spot
from resource_policy.files.manifests.objects import add_object
from resource_policy.files.manifests.source import Source
from resource_policy.files.sources.helm.keys import ChartKeys
from resource_policy.files.sources.helm.rendering import Chart, origins_in
from resource_policy.files.sources.helm.source import HelmChart
from resource_policy.files.sources.kustomize import building as kustomize
from resource_policy.files.sources.kustomize.source import Kustomization
from resource_policy.files.sources.plain import PlainFiles
from resource_policy.files.text import Content, find_files, read_source
from resource_policy.files.yaml.documents import Fields, parse

_OF_RULES = re.compile(
    r"resourcepol|namespaceSelector|limitrange|resourcequota|priorityclass|autoscal|scaledobject"
    r"|kind\W+namespace|kustomiz",
    re.IGNORECASE,
)


def read_all(
    paths: Iterable[str],
    namespace: str,
    exclude: Sequence[str] = (),
    built: Sequence[str] = (),
    chart: Chart | None = None,
    build_options: Sequence[str] = (),
) -> Manifests:
    """Where an object is given twice, the later one stands, as after `kubectl apply`."""
    found, files = Manifests(), []
    of_chart = [chart.path, *(source.file for source in chart.values)] if chart else []
    for entry in find_files(paths, exclude, of_chart):
        if isinstance(entry, InputError):
            found.errors.append(entry)
        else:
            files.append(entry)
    overlays = kustomize.Overlays([file for file, _ in files])
    found.bases, plain = overlays.bases(), PlainFiles(found.contents)
    for file, named in (entry for entry in files if not overlays.is_patch(entry[0])):
        with _noting(found):
            source = read_source(file, named)
            if not source.rendered:
                found.contents[source.file], found.sources[source.file] = source.data, plain
            _add_file(found, source, namespace)
    for folder in built:
        with _noting(found):
            source = kustomize.build(folder, build_options)
            found.overlays.append(Kustomization(source.file, build_options, source))
            _add_traced(found, source, namespace, found.overlays[-1])
    if chart:
        with _noting(found):
            keys, first = ChartKeys(chart, chart.render()), len(found.subjects)
            found.contents |= {s.file: s.data for s in chart.values if not s.rendered}
            _add_traced(found, keys.rendered, namespace, HelmChart(chart, keys))
            if "--is-upgrade" not in chart.options and (guarded := keys.values.on_upgrade):
                detail = f"{some_names(guarded)} may differ then; add --helm-option --is-upgrade"
                note = not_checked(
                    "upgrade", "an upgrade was not checked", detail, objects=tuple(guarded)
                )
                found.notes.append((note, chart.path, 1))
            keys.manifests = [
                s.manifest
                for s in found.subjects[first:]
                if s.manifest.kind != "PersistentVolumeClaim"
            ]
    known = {os.path.realpath(overlay.file): overlay for overlay in found.overlays}
    for other in overlays.whole():
        known.setdefault(os.path.realpath(other), Kustomization(str(other), build_options))
    found.overlays = list(known.values())
    found.notes += found.passed_over.notes()
    for overlay in (unbuilt := list(overlays.unbuilt(built))):
        detail = (
            f"its patches and other changes were not judged;"
            f" pass -k {shlex.quote(str(overlay.parent))}"
        )
        note = Finding.of(
            Check.KUSTOMIZATION_NOT_BUILT,
            "the kustomization was not built",
            detail,
            objects=(str(overlay.parent),),
        )
        found.notes.append((note, str(overlay), 1))
    if not (found.objects or found.errors):
        cause = "no Kubernetes objects found" + (
            "; to build a kustomization, use -k" if unbuilt else ""
        )
        found.errors.append(InputError(cause, ", ".join(file for file, _ in files[:3])))
    return found


@contextmanager
def _noting(found: Manifests) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        found.errors.append(error)


def _add_file(found: Manifests, source: Content, namespace: str) -> None:
    try:
        add_source(found, source, namespace)
    except InputError as error:
        # One that was named and shows no kind may be a policy that was cut short.
        known = "kind:" in source.text or not source.named
        if known and not (_OF_RULES.search(source.text) or kustomize.is_kustomization(source.file)):
            error.bears_on = ""
        raise


def _add_traced(found: Manifests, source: Content, namespace: str, maker: Source) -> None:
    found.outputs[source.file], found.sources[source.file] = source, maker
    first = len(found.errors)
    add_source(found, source, namespace)
    for index, error in enumerate(found.errors[first:], first):
        spot = maker.origin(Spot(source.file, error.line))
        found.errors[index] = InputError(f"as rendered, {error.cause}", spot.file, spot.line)
        found.errors[index].bears_on = error.bears_on


def add_source(found: Manifests, source: Content, namespace: str) -> None:
    """A bad object is noted, and the rest are read. Raises InputError for bad syntax."""
    before = found.objects, len(found.errors)
    origin_of = origins_in(source.text)
    for number, (document, line) in enumerate(parse(source.text, source.file)):
        if isinstance(document, Fields):
            add_object(
                found,
                Linter(source.file, document),
                namespace,
                Place(source.rendered, (number,), origin_of(line), source.named),
            )
        elif source.named:
            cause = "not a Kubernetes object: expected a mapping with apiVersion and kind"
            if "\u00a0" in str(document):
                cause += "; it has no-break spaces, as text pasted from a page does"
            found.errors.append(InputError(cause, source.file, line))
    if before != (found.objects, len(found.errors)):
        return
    # In a pipe, nothing at all is what a program that failed leaves.
    if source.rendered:
        raise InputError(
            "no Kubernetes objects found; did the command before it fail?", source.file
        )
    if source.named and not kustomize.is_kustomization(source.file):
        detail = "it is empty, or holds no Kubernetes object; did the step that writes it fail?"
        if source.text.strip():
            detail += " Give a chart's values with --values."
        note = not_checked(
            "empty-file", "nothing in this file was checked", detail, objects=(source.file,)
        )
        found.notes.append((note, source.file, 1))
