"""The flags that several commands share, alone or as groups."""

import inspect
import os
import re
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, is_dataclass
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from resource_policy.cli.render.terminal import print_json, print_notes, say
from resource_policy.core.model.findings import Finding
from resource_policy.files.errors import InputError

if TYPE_CHECKING:
    from resource_policy.commands.inputs import Inputs
    from resource_policy.commands.simulate import Question
    from resource_policy.kube.client.credentials import Credentials
    from resource_policy.kube.load.cluster import Cluster
    from resource_policy.kube.load.scope import NamespaceScope
    from resource_policy.prometheus.history import UsageReader

_MICRO = dict.fromkeys(("us", "\u00b5s", "\u03bcs"), 1e-6)
_UNITS = {"ns": 1e-9, **_MICRO, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}


def env(name: str) -> str:
    return f"RESOURCE_POLICY_{name}"


Files = Annotated[
    list[str] | None,
    Option("-f", "--filename", metavar="PATH", help="A file, a folder, or - for standard input."),
]
MoreFiles = Annotated[list[str] | None, Argument(metavar="PATH", help="More input, as for -f.")]
Kubeconfig = Annotated[
    str | None,
    Option(metavar="PATH", envvar=env("KUBECONFIG"), help="The kubeconfig, if not $KUBECONFIG."),
]
Context = Annotated[str | None, Option(envvar=env("CONTEXT"), help="The kubeconfig context.")]
Output = Annotated[Literal["text", "json"], Option("-o", "--output", help="The output format.")]
Limit = Annotated[int, Option(min=0, help="Entries in each section of the text; 0 for all.")]
InNamespace = Annotated[
    list[str] | None,
    Option("-n", "--namespace", metavar="NAME", help="The namespace, if not the context's."),
]
Ignore = Annotated[
    list[str] | None,
    Option(metavar="RULE[:KIND]", help="A warning to leave out, for every kind or for one."),
]
At = Annotated[
    str | None, Option(metavar="TIME", help="Judge at this time, for exemptions and overrides.")
]
FailOn = Annotated[
    Literal["error", "warning", "never"], Option(help="The findings that mean exit code 1.")
]
AskServer = Annotated[
    bool,
    Option(
        "--ask-server", help="Submit each workload's next pod as a dry run, and use the answer."
    ),
]
Timeout = Annotated[str, Option(help="How long to wait for one answer, such as 30s or 2m.")]


@dataclass(frozen=True)
class InputFlags:
    more: MoreFiles = None
    files: Files = None
    namespace: Annotated[
        list[str] | None,
        Option(
            "-n",
            "--namespace",
            metavar="NAME",
            help='The namespace of objects that name none, if not "default".',
        ),
    ] = None
    namespace_labels: Annotated[
        list[str] | None,
        Option(
            metavar="[NS:]KEY=VALUE,...",
            help="Labels of a namespace, or without NS of every one that has no manifest.",
        ),
    ] = None
    kubernetes_version: Annotated[str, Option(help="The version whose rules apply.")] = "1.34"
    kustomize: Annotated[
        list[str] | None,
        Option("-k", "--kustomize", metavar="DIR", help="A kustomization to build."),
    ] = None
    exclude: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Files or folders to leave out.")
    ] = None
    at: At = None
    chart: Annotated[
        list[str] | None,
        Option("--chart", metavar="DIR", help="A Helm chart to render, or its .tgz."),
    ] = None
    values: Annotated[
        list[str] | None, Option(metavar="FILE", help="Values for the chart. `fix` edits the last.")
    ] = None
    release: Annotated[
        str | None, Option(metavar="NAME", help="The name of the chart's release.")
    ] = None
    build_option: Annotated[
        list[str] | None,
        Option(metavar="FLAG", help="A flag for kustomize, such as --enable-helm."),
    ] = None
    helm_option: Annotated[
        list[str] | None,
        Option(metavar="FLAG", help="A flag for `helm template`, such as --skip-tests."),
    ] = None

    gitops: Annotated[
        list[str] | None,
        Option(metavar="PATH", help="What Flux or Argo CD syncs first, to follow from there."),
    ] = None
    charts: Annotated[
        list[str] | None,
        Option(metavar="DIR", help="A folder of charts to take in place of pulling them."),
    ] = None

    def parsed(self, progress: Callable[[str], None]) -> "Inputs":
        from resource_policy.commands.inputs import Inputs

        return Inputs(
            paths=paths_in(self.files, self.more, self.kustomize or self.chart or self.gitops),
            namespace=single(self.namespace) or "default",
            labels=self.namespace_labels or (),
            version=self.kubernetes_version,
            kustomizations=self.kustomize or (),
            exclude=self.exclude or (),
            at=self.at,
            charts=self.chart or (),
            gitops=self.gitops or (),
            chart_folders=self.charts or (),
            progress=progress,
            values=self.values or (),
            release=self.release,
            build_options=self.build_option or (),
            helm_options=self.helm_option or (),
        )


@dataclass(frozen=True)
class ClusterFlags:
    kubeconfig: Kubeconfig = None
    context: Context = None
    request_timeout: Timeout = "30s"
    user: Annotated[str | None, Option("--as", metavar="USER", help="The user to impersonate.")] = (
        None
    )
    groups: Annotated[
        list[str] | None, Option("--as-group", metavar="GROUP", help="A group to impersonate.")
    ] = None

    @property
    def credentials(self) -> "Credentials":
        from resource_policy.kube.client.credentials import Credentials

        return Credentials(
            self.kubeconfig, self.context, user=self.user, groups=tuple(self.groups or ())
        )

    @property
    def timeout(self) -> float:
        """As in kubectl, 0 is no limit."""
        return min(_seconds(self.request_timeout), 10**7) or 24 * 3600

    def connect(self) -> AbstractContextManager["Cluster"]:
        from resource_policy.cli.connecting import connect

        return connect(self.credentials, self.timeout)

    def print_head(self, notes: Iterable[Finding]) -> None:
        say(f"Context: {self.credentials.context_name()}")
        print_notes(notes)

    def print_json(self, document: dict[str, Any]) -> None:
        print_json({"context": self.credentials.context_name()} | document)


@dataclass(frozen=True)
class PatientClusterFlags(ClusterFlags):
    request_timeout: Timeout = "2m"


@dataclass(frozen=True)
class ScopeFlags:
    namespace: Annotated[
        list[str] | None,
        Option(
            "-n",
            "--namespace",
            metavar="NAME",
            help="A namespace, if not the context's. Repeatable.",
        ),
    ] = None
    everywhere: Annotated[bool, Option("-A", "--all-namespaces", help="All namespaces.")] = False
    selector: Annotated[
        list[str] | None,
        Option(
            "-l", "--selector", metavar="KEY=VALUE", help="The namespaces that have these labels."
        ),
    ] = None

    def parsed(self, cluster: ClusterFlags | None) -> "NamespaceScope":
        """Where no flag chooses any, it is the context's namespace, or without `cluster` all."""
        from resource_policy.kube.load.scope import NamespaceScope

        given = (name.strip() for flag in self.namespace or () for name in flag.split(","))
        names = () if self.everywhere else tuple(dict.fromkeys(filter(None, given)))
        scope = NamespaceScope(names, ",".join(filter(None, self.selector or ())))
        return (
            NamespaceScope.of(cluster.credentials.namespace())
            if cluster and scope.everywhere and not self.everywhere
            else scope
        )


@dataclass(frozen=True)
class ScenarioFlags:
    drain: Annotated[
        list[str] | None, Option(metavar="NODE|KEY=VALUE", help="Nodes that are drained together.")
    ] = None
    lose: Annotated[
        list[str] | None, Option(metavar="NODE|KEY=VALUE", help="Nodes that are lost together.")
    ] = None
    upgrade: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="Nodes that are drained in turn, and come back empty."),
    ] = None
    surge: Annotated[
        int | None, Option(metavar="N", help="More nodes in each zone during that upgrade.")
    ] = None
    replace: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="Nodes whose pods go to new ones of another size."),
    ] = None
    size: Annotated[
        str | None,
        Option("--with", metavar="cpu=8,memory=32Gi", help="The allocatable of each new one."),
    ] = None
    at_maximum: Annotated[
        bool, Option("--at-maximum", help="With every autoscaler at its maximum.")
    ] = False
    files: Files = None
    sizes: Annotated[
        str | None, Option(metavar="FILE", help="With the sizes of an earlier `recommend -o json`.")
    ] = None

    ask_server: AskServer = False

    def parsed(self, home: str) -> "Question":
        """`home` is the namespace of objects that name none."""
        from resource_policy.commands.plan import files_to_plan
        from resource_policy.commands.simulate import Question, size_in
        from resource_policy.commands.sizes_file import read_sizes

        return Question(
            drain=self.drain or (),
            lose=self.lose or (),
            upgrade=single(self.upgrade, "--upgrade", "pool"),
            surge=self.surge,
            replace=single(self.replace, "--replace", "pool"),
            size=None if self.size is None else size_in(self.size),
            at_maximum=self.at_maximum,
            files=files_to_plan(self.files, home) if self.files else None,
            sizes=read_sizes(self.sizes) if self.sizes else None,
            ask_server=self.ask_server,
        )


@dataclass(frozen=True)
class PrometheusFlags:
    prometheus: Annotated[
        str | None,
        Option(
            metavar="URL", envvar=env("PROMETHEUS"), help="Where usage is, with any path prefix."
        ),
    ] = None
    prometheus_header: Annotated[
        list[str] | None, Option(metavar="'NAME: VALUE'", help="A header to send to Prometheus.")
    ] = None
    prometheus_token_file: Annotated[
        str | None,
        Option(metavar="FILE", envvar=env("PROMETHEUS_TOKEN_FILE"), help="A bearer token for it."),
    ] = None
    prometheus_login: Annotated[
        str | None,
        Option(metavar="USER:PASSWORD", envvar=env("PROMETHEUS_LOGIN"), help="Basic auth for it."),
    ] = None
    prometheus_ca: Annotated[
        str | None, Option(metavar="FILE", envvar=env("PROMETHEUS_CA"), help="Its CA, in PEM.")
    ] = None
    match: Annotated[
        list[str] | None,
        Option(
            metavar="LABEL=VALUE", envvar=env("MATCH"), help="Read only series with this label."
        ),
    ] = None
    history: Annotated[str, Option(envvar=env("HISTORY"), help="How far to look back.")] = "14d"

    def reader(self, timeout: float) -> "UsageReader":
        """It shares only the timeout with the connection to the cluster."""
        from resource_policy.prometheus.access import Settings, access_from, seconds_in
        from resource_policy.prometheus.client import Client
        from resource_policy.prometheus.history import UsageReader

        # The library would split this variable at each space.
        headers = self.prometheus_header or [os.environ.get(env("PROMETHEUS_HEADER"), "")]
        login = self.prometheus_token_file, self.prometheus_login, self.prometheus_ca
        access = access_from(Settings(self.prometheus, headers, *login, self.match or ()))
        return UsageReader(Client(access, timeout), time.time(), seconds_in(self.history))


def flattened(command: Callable[..., int | None]) -> Callable[..., int | None]:
    """For typer, which knows no groups: each field of a group becomes a parameter."""
    own = inspect.signature(command).parameters
    groups = {
        n: inspect.signature(own[n].annotation).parameters
        for n, p in own.items()
        if is_dataclass(p.annotation)
    }
    flat = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name in own
        for parameter in (groups[name].values() if name in groups else [own[name]])
    ]

    @wraps(command)
    def regrouping(**flags: Any) -> int | None:
        given = {
            name: own[name].annotation(**{key: flags.pop(key) for key in fields})
            for name, fields in groups.items()
        }
        return command(**given, **flags)

    vars(regrouping)["__signature__"] = inspect.Signature(flat)
    regrouping.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return regrouping


def single(given: list[str] | None, flag: str = "-n", noun: str = "namespace") -> str | None:
    if len({*(given or ())}) > 1:
        raise InputError(f"this command takes one {flag}; run it once for each {noun}")
    return given[0] if given else None


def paths_in(files: list[str] | None, more: list[str] | None, instead: object = None) -> list[str]:
    if not (files or more or instead):
        raise InputError("no input; pass -f FILE, -f FOLDER, or -f - for standard input")
    return [*(files or ()), *(more or ())]


def _seconds(duration: str) -> float:
    """As kubectl reads it: whole seconds, or Go's form, such as 1m30s."""
    part = rf"([0-9]{{1,18}}(?:\.[0-9]*)?|\.[0-9]+)({'|'.join(_UNITS)})"
    if re.fullmatch(r"\+?[0-9]{1,18}(\.[0-9]+)?", duration):
        return float(duration)
    if not re.fullmatch(rf"\+?(?:{part})+", duration):
        raise typer.BadParameter("write a duration, such as 30s", param_hint="--request-timeout")
    return sum(float(number) * _UNITS[unit] for number, unit in re.findall(part, duration))
