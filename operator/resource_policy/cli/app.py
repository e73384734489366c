"""The commands and their flags.

Each command imports its module only when it runs, so that `check` and `--help` don't wait for
the cluster libraries.
"""

import gc
import io
import re
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Literal, NoReturn

import typer
from typer import Argument, Option

from resource_policy import __version__
from resource_policy.cli.render.terminal import say
from resource_policy.files.errors import InputError
from resource_policy.kube.errors import ClusterError

if TYPE_CHECKING:
    from resource_policy.cli.live import Connection

app = typer.Typer(
    help="Keep LimitRanges and QoS classes to a policy, and see what a policy will break.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _env(name: str) -> str:
    return f"RESOURCE_POLICY_{name}"


Files = Annotated[
    list[str] | None,
    Option("-f", "--filename", metavar="PATH", help="A file, a folder, or - for standard input."),
]
MoreFiles = Annotated[list[str] | None, Argument(metavar="PATH", help="More input, as for -f.")]
Kubeconfig = Annotated[
    str | None,
    Option(metavar="PATH", envvar=_env("KUBECONFIG"), help="The kubeconfig, if not $KUBECONFIG."),
]
Context = Annotated[str | None, Option(envvar=_env("CONTEXT"), help="The kubeconfig context.")]
Timeout = Annotated[str, Option(help="How long to wait for one answer, such as 30s or 2m.")]
Output = Annotated[Literal["text", "json"], Option("-o", "--output", help="The output format.")]
Limit = Annotated[int, Option(min=0, help="Entries in each section of the text; 0 for all.")]
InNamespace = Annotated[
    str | None, Option("-n", "--namespace", help="The namespace, if not the context's.")
]


def _show_version(wanted: bool) -> None:
    if wanted:
        say(f"resource-policy {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command()
def run(
    metrics_address: Annotated[
        str,
        Option(
            metavar="HOST:PORT",
            envvar=_env("METRICS_ADDRESS"),
            help="Where to serve /metrics, /healthz and /readyz. No host means all interfaces.",
        ),
    ] = "127.0.0.1:8080",
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    write_rate: Annotated[
        float, Option(min=0.1, envvar=_env("WRITE_RATE"), help="The most writes a second.")
    ] = 100,
    write_concurrency: Annotated[
        int, Option(min=1, max=64, envvar=_env("WRITE_CONCURRENCY"), help="The most at a time.")
    ] = 8,
    watch_timeout: Annotated[
        int,
        Option(
            min=1,
            max=3600,
            envvar=_env("WATCH_TIMEOUT"),
            help="Seconds after which a watch is renewed. A longer silence means stale data.",
        ),
    ] = 20,
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"],
        Option(envvar=_env("LOG_LEVEL"), case_sensitive=False, help="The lowest level to log."),
    ] = "info",
) -> None:
    """Run the operator."""
    gc.disable()  # Until the operator starts: loading its libraries makes no garbage.
    from resource_policy.cli.run import run
    from resource_policy.kube.credentials import Credentials

    credentials = Credentials(kubeconfig, context, prefer_in_cluster=True)
    tuning = (write_rate, write_concurrency, watch_timeout, log_level)
    _finish(lambda: run(credentials, metrics_address, *tuning), cluster_failure=1)


@app.command()
def check(
    more: MoreFiles = None,
    files: Files = None,
    namespace: Annotated[
        str, Option("-n", "--namespace", help="The namespace of objects that name none.")
    ] = "default",
    namespace_labels: Annotated[
        list[str] | None,
        Option(
            metavar="[NS:]KEY=VALUE,...",
            help="Labels of a namespace, or without NS of every one that has no manifest.",
        ),
    ] = None,
    kubernetes_version: Annotated[str, Option(help="The version whose rules apply.")] = "1.34",
    output: Annotated[
        Literal["text", "json", "sarif"], Option("-o", "--output", help="The output format.")
    ] = "text",
) -> None:
    """Say what a cluster would do with these manifests, offline."""
    from resource_policy.cli.check import check

    labels = namespace_labels or []
    _finish(lambda: check(_paths(files, more), namespace, labels, kubernetes_version, output))


@app.command()
def plan(
    more: MoreFiles = None,
    files: Files = None,
    namespace: Annotated[
        str | None, Option("-n", "--namespace", help="Look at this namespace only.")
    ] = None,
    output: Output = "text",
    limit: Limit = 50,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    request_timeout: Timeout = "30s",
) -> None:
    """Show what applying a policy would change or break. Writes nothing."""
    from resource_policy.cli.plan import plan

    cluster = _connection(kubeconfig, context, request_timeout)
    _finish(lambda: plan(_paths(files, more), cluster, namespace, output, limit))


@app.command()
def explain(
    target: Annotated[list[str], Argument(metavar="pod/NAME", help="The pod.")],
    namespace: InNamespace = None,
    output: Output = "text",
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    request_timeout: Timeout = "30s",
) -> None:
    """Say why a pod has its QoS class or is pending, and what to change."""
    from resource_policy.cli.explain import explain

    cluster = _connection(kubeconfig, context, request_timeout)
    _finish(lambda: explain(target, cluster, namespace, output))


@app.command()
def report(
    namespace: InNamespace = None,
    everywhere: Annotated[bool, Option("-A", "--all-namespaces", help="All namespaces.")] = False,
    output: Output = "text",
    limit: Limit = 50,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    request_timeout: Timeout = "30s",
) -> None:
    """List violations, at-risk workloads and pending pods, by workload."""
    from resource_policy.cli.report import report

    cluster = _connection(kubeconfig, context, request_timeout)
    _finish(lambda: report(cluster, namespace, everywhere, output, limit))


def _paths(files: list[str] | None, more: list[str] | None) -> list[str]:
    if not files and not more:
        raise InputError("no input; pass -f FILE, -f FOLDER, or -f - for standard input")
    return [*(files or ()), *(more or ())]


def _connection(kubeconfig: str | None, context: str | None, timeout: str) -> "Connection":
    from resource_policy.cli.live import Connection
    from resource_policy.kube.credentials import Credentials

    match = re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]+)?)(ms|s|m|h)?", timeout)
    if not match:
        raise typer.BadParameter("write a duration, such as 30s", param_hint="--request-timeout")
    seconds = float(match[1]) * {"ms": 0.001, "m": 60, "h": 3600}.get(match[2], 1)
    # As in kubectl, 0 is no limit.
    return Connection(Credentials(kubeconfig, context), seconds or 24 * 3600)


def _finish(command: Callable[[], int], cluster_failure: int = 2) -> NoReturn:
    try:
        code = command()
    except (InputError, ClusterError) as error:
        sys.stdout.flush()
        say(f"error: {error}", "red", error=True)
        code = 2 if isinstance(error, InputError) else cluster_failure
    sys.stdout.flush()
    raise typer.Exit(code)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    app()
