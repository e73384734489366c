"""Entry points that raised the first error, or took their flags one by one."""

from collections.abc import Iterable, Iterator

from resource_policy.cli.check import check_inputs
from resource_policy.cli.inputs import Inputs
from resource_policy.compat.reexports import LABELS_UNKNOWN as LABELS_UNKNOWN
from resource_policy.files.errors import InputError
from resource_policy.files.found import Manifests
from resource_policy.files.manifests import read_all
from resource_policy.files.sources import Source, find_files, read_source


def read_manifests(paths: Iterable[str], namespace: str) -> Manifests:
    """Raises the first error. `read_all` goes on."""
    found = read_all(paths, namespace)
    if found.errors:
        raise found.errors[0]
    return found


def read_sources(paths: Iterable[str]) -> Iterator[Source]:
    for found in find_files(paths):
        if isinstance(found, InputError):
            raise found
        yield read_source(*found)


def check(paths: list[str], namespace: str, labels: list[str], version: str, output: str) -> int:
    return check_inputs(Inputs(paths, namespace, labels, version), output)
