"""The flags that say which manifests to judge and how, for `check` and `fix`."""

import gc
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from resource_policy.api.selector import check_label
from resource_policy.commands.judgement import Judging
from resource_policy.core.apiserver.versions import OLDEST, parse_version
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.snapshot import Version
from resource_policy.files.errors import InputError
from resource_policy.files.load import read_all
from resource_policy.files.manifests.found import Manifests
from resource_policy.files.sources.helm.rendering import Chart
from resource_policy.files.sources.helm.store import ChartStore
from resource_policy.files.sources.helm.values import refuse_objects
from resource_policy.files.sources.tools import Tools
from resource_policy.files.text import read_source

FailOn = Literal["error", "warning", "never"]


@dataclass(frozen=True, kw_only=True)
class Inputs:
    paths: Sequence[str]
    namespace: str = "default"
    labels: Sequence[str] = ()
    version: str = "1.34"
    kustomizations: Sequence[str] = ()
    exclude: Sequence[str] = ()
    at: str | None = None
    charts: Sequence[str] = ()
    values: Sequence[str] = ()
    release: str | None = None
    build_options: Sequence[str] = ()
    helm_options: Sequence[str] = ()
    gitops: Sequence[str] = ()
    chart_folders: Sequence[str] = ()
    progress: Callable[[str], None] = lambda _: None

    def read(self) -> tuple[Manifests, Judging]:
        """What the files hold, and how to judge that."""
        judging = Judging(_labels(self.labels), _version(self.version), moment(self.at))
        for option in (*self.build_options, *self.helm_options):
            if re.match("-o|--output", option):
                raise InputError(f'the option "{option}": the output has to be read, not saved')
        tools = Tools(
            version=judging.version,
            charts=ChartStore(self.chart_folders),
            build_options=tuple(self.build_options),
            helm_options=tuple(self.helm_options),
            progress=self.progress,
        )
        sources = self.exclude, self.kustomizations, self._charts(tools), self.gitops
        with without_collection():
            return read_all(self.paths, self.namespace, *sources, tools), judging

    def _charts(self, tools: Tools) -> list[Chart]:
        paths = {os.path.realpath(path): path for path in self.charts}.values()
        if not paths and (self.values or self.release or (self.helm_options and not self.gitops)):
            raise InputError(
                "--values, --release and --helm-option are for a chart; give --chart too"
            )
        if len(paths) > 1 and self.values:
            raise InputError(
                "--values is for one --chart; run this once for each chart that has some"
            )
        values = tuple(read_source(file) for text in self.values for file in text.split(","))
        for source in values:
            refuse_objects(source)
        return [
            Chart(
                path=path,
                values=values,
                release=self.release or "release-name",
                namespace=self.namespace,
                version=tools.version,
                options=tools.helm_options,
            )
            for path in paths
        ]


@contextmanager
def without_collection() -> Iterator[None]:
    """Millions of nodes without a cycle: collecting would cost time and free nothing."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # Or the next collection, and the one at the exit, would walk them all.
        gc.enable()


def moment(text: str | None) -> datetime:
    """The value of --at. Without a zone it is UTC."""
    if text is None:
        return datetime.now(UTC)
    try:
        found = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(
            f'--at "{text}": write a time, such as 2027-03-31 or 2027-03-31T12:00:00Z'
        ) from None
    return found if found.tzinfo else found.replace(tzinfo=UTC)


def fails(findings: Iterable[Finding], fail_on: FailOn) -> bool:
    levels = {"error": ("error",), "warning": ("error", "warning"), "never": ()}[fail_on]
    return any(finding.severity in levels for finding in findings)


def _version(text: str) -> Version:
    if not (version := parse_version(text)) or version < OLDEST:
        raise InputError(f'--kubernetes-version "{text}": give 1.30 or later, such as 1.34')
    return version


def _labels(flags: Sequence[str]) -> dict[str | None, dict[str, str]]:
    by_namespace: dict[str | None, dict[str, str]] = {}
    for flag in flags:
        namespace, _, pairs = flag.rpartition(":")
        labels = by_namespace.setdefault(namespace or None, {})
        for pair in filter(None, pairs.split(",")):
            try:
                key, value = pair.strip().split("=")
                check_label(key, value)
            except ValueError:
                hint = "write [NAMESPACE:]KEY=VALUE,..."
                raise InputError(f'--namespace-labels "{flag}": {hint}') from None
            labels[key] = value
    return by_namespace
