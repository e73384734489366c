"""Adding all the objects of one text, which is a file or a program's output."""

from collections.abc import Iterator
from contextlib import contextmanager

from resource_policy.core.model.findings import not_checked
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.found import Manifests
from resource_policy.files.manifests.lint import Linter
from resource_policy.files.manifests.manifest import Place, Spot
from resource_policy.files.manifests.objects import add_object
from resource_policy.files.manifests.source import Source
from resource_policy.files.sources.helm.rendering import origins_in
from resource_policy.files.sources.kustomize import building as kustomize
from resource_policy.files.text import Content
from resource_policy.files.yaml.documents import Fields, has_documents, parse


@contextmanager
def noting(found: Manifests) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        found.errors.append(error)


def add_traced(found: Manifests, source: Content, namespace: str, maker: Source) -> None:
    found.outputs[source.file], found.sources[source.file] = source, maker
    first = len(found.errors)
    if not has_documents(source.text):
        raise InputError("it makes no Kubernetes objects", source.file)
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
                Place(source.rendered, (number,), origin_of(line), source.named, found.cluster),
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
