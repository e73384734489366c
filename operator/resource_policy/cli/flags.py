"""The flags that several commands share."""

from typing import Annotated, Literal

from typer import Argument, Option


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
Timeout = Annotated[str, Option(help="How long to wait for one answer, such as 30s or 2m.")]
Output = Annotated[Literal["text", "json"], Option("-o", "--output", help="The output format.")]
Limit = Annotated[int, Option(min=0, help="Entries in each section of the text; 0 for all.")]
InNamespace = Annotated[
    str | None, Option("-n", "--namespace", help="The namespace, if not the context's.")
]


Everywhere = Annotated[bool, Option("-A", "--all-namespaces", help="All namespaces.")]
As = Annotated[str | None, Option("--as", metavar="USER", help="The user to impersonate.")]
AsGroups = Annotated[
    list[str] | None, Option("--as-group", metavar="GROUP", help="A group to impersonate.")
]
Kustomizations = Annotated[
    list[str] | None, Option("-k", "--kustomize", metavar="DIR", help="A kustomization to build.")
]
BuildOptions = Annotated[
    list[str] | None, Option(metavar="FLAG", help="A flag for kustomize, such as --enable-helm.")
]
ChartPath = Annotated[
    list[str] | None, Option("--chart", metavar="DIR", help="A Helm chart to render, or its .tgz.")
]
ValuesFiles = Annotated[
    list[str] | None, Option(metavar="FILE", help="Values for the chart. `fix` edits the last.")
]
HelmOptions = Annotated[
    list[str] | None,
    Option(metavar="FLAG", help="A flag for `helm template`, such as --skip-tests."),
]
Release = Annotated[str | None, Option(metavar="NAME", help="The name of the chart's release.")]
Exclude = Annotated[list[str] | None, Option(metavar="GLOB", help="Files or folders to leave out.")]
DefaultNamespace = Annotated[
    str, Option("-n", "--namespace", help="The namespace of objects that name none.")
]
NamespaceLabels = Annotated[
    list[str] | None,
    Option(
        metavar="[NS:]KEY=VALUE,...",
        help="Labels of a namespace, or without NS of every one that has no manifest.",
    ),
]
ServerVersion = Annotated[str, Option(help="The version whose rules apply.")]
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
PrometheusUrl = Annotated[
    str | None,
    Option(metavar="URL", envvar=env("PROMETHEUS"), help="Where usage is, with any path prefix."),
]
Headers = Annotated[
    list[str] | None, Option(metavar="'NAME: VALUE'", help="A header to send to Prometheus.")
]
TokenFile = Annotated[
    str | None,
    Option(metavar="FILE", envvar=env("PROMETHEUS_TOKEN_FILE"), help="A bearer token for it."),
]
Login = Annotated[
    str | None,
    Option(metavar="USER:PASSWORD", envvar=env("PROMETHEUS_LOGIN"), help="Basic auth for it."),
]
Authority = Annotated[
    str | None, Option(metavar="FILE", envvar=env("PROMETHEUS_CA"), help="Its CA, in PEM.")
]
Match = Annotated[
    list[str] | None,
    Option(metavar="LABEL=VALUE", envvar=env("MATCH"), help="Read only series with this label."),
]
History = Annotated[str, Option(envvar=env("HISTORY"), help="How far to look back.")]
