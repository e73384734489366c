"""What users' files hold: policies, namespaces, LimitRanges, quotas and workloads."""

import re
import shlex
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import partial

from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.files import kustomize
from resource_policy.files.documents import Fields, parse
from resource_policy.files.errors import InputError
from resource_policy.files.found import Manifests, Place
from resource_policy.files.lint import Linter
from resource_policy.files.objects import add_object
from resource_policy.files.sources import Source, find_files, read_source

_HELM_SOURCE = re.compile(r"^# Source: (\S.*)$", re.MULTILINE)


def read_all(
    paths: Iterable[str], namespace: str, exclude: Sequence[str] = (), built: Sequence[str] = ()
) -> Manifests:
    """Where an object is given twice, the later one stands, as after `kubectl apply`."""
    found, files = Manifests(), []
    for entry in find_files(paths, exclude):
        if isinstance(entry, InputError):
            found.errors.append(entry)
        else:
            files.append(entry)
    overlays = kustomize.Overlays([file for file, _ in files])
    readers = [partial(read_source, *entry) for entry in files if not overlays.is_patch(entry[0])]
    for read in (*readers, *(partial(kustomize.build, folder) for folder in built)):
        try:
            source = read()
            if not source.rendered:
                found.contents[source.file] = source.data
            elif kustomize.is_kustomization(source.file):
                found.builds[source.file] = source
            add_source(found, source, namespace)
        except InputError as error:
            found.errors.append(error)
    found.kustomizations = [*found.builds, *map(str, overlays.files)]
    found.notes += found.passed_over.notes()
    for file in (unbuilt := list(overlays.unbuilt(built))):
        detail = (
            f"its patches and other changes were not judged;"
            f" pass -k {shlex.quote(str(file.parent))}"
        )
        note = Finding.of(Check.KUSTOMIZATION_NOT_BUILT, "the kustomization was not built", detail)
        found.notes.append((note, str(file), 1))
    if not (found.objects or found.errors):
        cause = "no Kubernetes objects found" + "; to build a kustomization, use -k" * bool(unbuilt)
        found.errors.append(InputError(cause, ", ".join(file for file, _ in files[:3])))
    return found


def add_source(found: Manifests, source: Source, namespace: str) -> None:
    """A bad object is noted, and the rest are read. Raises InputError for bad syntax."""
    before = found.objects, len(found.errors)
    origins = _helm_origins(source.text)
    for number, (document, line) in enumerate(parse(source.text, source.file)):
        if isinstance(document, Fields):
            origin = origins[at - 1][1] if (at := bisect_left(origins, (line,))) else ""
            add_object(
                found,
                Linter(source.file, document),
                namespace,
                Place(source.rendered, (number,), origin),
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
        note = Finding.of(Check.NOT_CHECKED, "nothing in this file was checked", detail)
        found.notes.append((note, source.file, 1))


def _helm_origins(text: str) -> list[tuple[int, str]]:
    """Each line where `helm template` names the file that the next object is from."""
    origins, line, position = [], 1, 0
    for match in _HELM_SOURCE.finditer(text):
        line, position = line + text.count("\n", position, match.start()), match.start()
        origins.append((line, match[1].strip()))
    return origins
