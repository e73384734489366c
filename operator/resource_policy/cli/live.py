"""Reading what a command needs from a live cluster, with the user's own credentials."""

import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import TypeVar

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn

from resource_policy.cli.render.terminal import say
from resource_policy.core.model.records import LimitRange, Namespace, Pod, Policy, Workload
from resource_policy.core.nodes.fit import Capacity, Usage, add_usage
from resource_policy.core.nodes.index import NodeIndex
from resource_policy.kube import kinds
from resource_policy.kube.client import Client
from resource_policy.kube.credentials import Credentials
from resource_policy.kube.errors import ApiError
from resource_policy.kube.reader import Listing, Reader

T = TypeVar("T")
# Up to this many namespaces are read one by one, and more with one list for the whole cluster.
_FEW = 10
_REPORT_EVERY = 5000


@dataclass(frozen=True)
class Connection:
    credentials: Credentials
    timeout: float


@dataclass
class Contents:
    """What is in some namespaces."""

    limit_ranges: Listing[LimitRange]
    pods: Listing[Pod]
    workloads: Listing[Workload]
    """By namespace, then by UID."""


class Cluster:
    def __init__(self, reader: Reader) -> None:
        self.reader = reader

    def policies(self) -> dict[str, Policy]:
        return self.reader.list_if_installed(kinds.POLICIES)

    def namespaces(self, only: str | None) -> dict[str, Namespace]:
        if only is None:
            return self.reader.list(kinds.NAMESPACES).get("", {})
        _, namespace = kinds.NAMESPACES.decode(self.reader.get(kinds.NAMESPACES, None, only))
        assert isinstance(namespace, Namespace)
        return {only: namespace}

    def contents(self, namespaces: Collection[str] | None) -> Contents:
        workloads: Listing[Workload] = {}
        for kind in kinds.WORKLOADS:
            for namespace, found in self._list(kind, namespaces).items():
                workloads.setdefault(namespace, {}).update({w.ref.uid: w for w in found.values()})
        limit_ranges = self._list(kinds.LIMIT_RANGES, namespaces)
        return Contents(limit_ranges, self._list(kinds.PODS, namespaces), workloads)

    def capacity(self, all_pods: Listing[Pod] | None = None) -> Capacity | None:
        """None for a user who may not list all nodes and pods."""
        try:
            nodes = self.reader.list(kinds.NODES).get("", {})
            all_pods = self.reader.list(kinds.PODS) if all_pods is None else all_pods
        except ApiError as error:
            if error.status != 403:
                raise
            return None
        usage: Usage = {}
        for pods in all_pods.values():
            for pod in pods.values():
                add_usage(usage, pod)
        return Capacity(NodeIndex(nodes.values()), usage)

    def _list(self, kind: kinds.Kind[T], namespaces: Collection[str] | None) -> Listing[T]:
        if namespaces is None or len(namespaces) > _FEW:
            return self.reader.list(kind)
        return {name: self.reader.list(kind, name).get(name, {}) for name in namespaces}


@contextmanager
def connect(connection: Connection) -> Iterator[Cluster]:
    """Progress goes to stderr: a spinner on a terminal, else a line now and then."""
    client = Client(connection.credentials, connection.timeout)
    columns = (SpinnerColumn(), TextColumn("{task.description}"))
    spinner = Progress(*columns, console=Console(stderr=True), transient=True)
    task, interactive = spinner.add_task("Connecting"), sys.stderr.isatty()

    def on_page(plural: str, count: int) -> None:
        spinner.update(task, description=f"Reading {plural}: {count:,}")
        if not interactive and count and count % _REPORT_EVERY == 0:
            say(f"Reading {plural}: {count:,}", error=True)

    with spinner if interactive else nullcontext():
        yield Cluster(Reader(client, on_page, lambda text: say(f"warning: {text}", error=True)))
