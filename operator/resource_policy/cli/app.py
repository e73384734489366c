"""The commands and their flags.

Each command imports its module only when it runs, so that `check` and `--help` don't wait for
the cluster libraries.
"""

import contextlib
import gc
import io
import os
import re
import sys
import traceback
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, Literal, NoReturn

import typer
from typer import Argument, Option

from resource_policy import __version__
from resource_policy.cli.flags import (
    As,
    AsGroups,
    AskServer,
    At,
    Authority,
    BuildOptions,
    ChartPath,
    Context,
    DefaultNamespace,
    Everywhere,
    Exclude,
    FailOn,
    Files,
    Headers,
    HelmOptions,
    History,
    InNamespace,
    Kubeconfig,
    Kustomizations,
    Limit,
    Login,
    Match,
    MoreFiles,
    NamespaceLabels,
    Output,
    PrometheusUrl,
    Release,
    ServerVersion,
    Timeout,
    TokenFile,
    ValuesFiles,
    env,
)
from resource_policy.cli.render.terminal import flush, say
from resource_policy.files.errors import InputError
from resource_policy.kube.client.errors import ClusterError

if TYPE_CHECKING:
    from resource_policy.commands.inputs import Inputs
    from resource_policy.kube.load.cluster import Connection
    from resource_policy.prometheus.access import Settings

app = typer.Typer(
    help="Keep LimitRanges, quotas and pods' resources to a policy, and see what it will break.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


_MICRO = dict.fromkeys(("us", "\u00b5s", "\u03bcs"), 1e-6)
_UNITS = {"ns": 1e-9, **_MICRO, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}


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
            envvar=env("METRICS_ADDRESS"),
            help="Where to serve /metrics, /healthz and /readyz. No host means all interfaces.",
        ),
    ] = "127.0.0.1:8080",
    webhook_address: Annotated[
        str,
        Option(
            metavar="HOST:PORT",
            envvar=env("WEBHOOK_ADDRESS"),
            help="Where to serve the gate of shared budgets. It is off if this is empty.",
        ),
    ] = "",
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    write_rate: Annotated[
        float, Option(min=0.1, envvar=env("WRITE_RATE"), help="The most writes a second.")
    ] = 100,
    write_concurrency: Annotated[
        int, Option(min=1, max=64, envvar=env("WRITE_CONCURRENCY"), help="The most at a time.")
    ] = 8,
    watch_timeout: Annotated[
        int,
        Option(
            min=1,
            max=3600,
            envvar=env("WATCH_TIMEOUT"),
            help="Seconds after which a watch is renewed. A longer silence means stale data.",
        ),
    ] = 20,
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"],
        Option(envvar=env("LOG_LEVEL"), case_sensitive=False, help="The lowest level to log."),
    ] = "info",
    event_renewal: Annotated[
        int,
        Option(
            min=1,
            envvar=env("EVENT_RENEWAL"),
            help="Seconds after which a lasting trouble gets a new Event.",
        ),
    ] = 2700,
) -> None:
    """Run the operator."""
    gc.disable()  # Until the operator starts: loading its libraries makes no garbage.
    from resource_policy.commands.run import run
    from resource_policy.kube.client.credentials import Credentials

    credentials = Credentials(kubeconfig, context, prefer_in_cluster=True)
    tuning = (write_rate, write_concurrency, watch_timeout, log_level, event_renewal)
    _finish(lambda: run(credentials, metrics_address, webhook_address, *tuning), cluster_failure=1)


@app.command()
def check(
    more: MoreFiles = None,
    files: Files = None,
    namespace: DefaultNamespace = "default",
    namespace_labels: NamespaceLabels = None,
    kubernetes_version: ServerVersion = "1.34",
    output: Annotated[
        Literal["text", "json", "sarif", "junit"],
        Option("-o", "--output", help="The output format."),
    ] = "text",
    kustomize: Kustomizations = None,
    exclude: Exclude = None,
    at: At = None,
    baseline: Annotated[
        str | None, Option(metavar="FILE", help="An earlier `check -o json`, whose findings pass.")
    ] = None,
    fail_on: FailOn = "error",
    chart: ChartPath = None,
    values: ValuesFiles = None,
    release: Release = None,
    build_option: BuildOptions = None,
    helm_option: HelmOptions = None,
) -> None:
    """Say what a cluster would do with these manifests, offline."""
    from resource_policy.commands.check import check_inputs

    flags = (namespace, namespace_labels, kubernetes_version, kustomize, exclude, at)
    rendering = (chart, values, release, build_option, helm_option)
    _finish(
        lambda: check_inputs(_inputs(files, more, *flags, *rendering), output, baseline, fail_on)
    )


@app.command()
def fix(
    more: MoreFiles = None,
    files: Files = None,
    namespace: DefaultNamespace = "default",
    namespace_labels: NamespaceLabels = None,
    kubernetes_version: ServerVersion = "1.34",
    kustomize: Kustomizations = None,
    exclude: Exclude = None,
    at: At = None,
    write: Annotated[bool, Option("--write", help="Change the files.")] = False,
    sizes: Annotated[
        str | None, Option(metavar="FILE", help="An earlier `recommend -o json`, to apply as well.")
    ] = None,
    chart: ChartPath = None,
    values: ValuesFiles = None,
    release: Release = None,
    build_option: BuildOptions = None,
    helm_option: HelmOptions = None,
) -> None:
    """Print the smallest diff that mends the findings of `check`, or apply it."""
    from resource_policy.commands.fix import fix

    flags = (namespace, namespace_labels, kubernetes_version, kustomize, exclude, at)
    rendering = (chart, values, release, build_option, helm_option)
    _finish(lambda: fix(_inputs(files, more, *flags, *rendering), write, sizes))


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
    delete: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Preview deleting a policy, a limitrange/NAME or a resourcequota/NAME.",
        ),
    ] = None,
    at: At = None,
    fail_on: FailOn = "error",
    user: As = None,
    groups: AsGroups = None,
    ask_server: AskServer = False,
) -> None:
    """Show what a policy, a label, a LimitRange, a quota or a deploy would change or break."""
    from resource_policy.commands.plan import plan

    cluster = _connection(kubeconfig, context, request_timeout, user, groups)
    rest = (cluster, namespace, output, limit, delete or (), at, fail_on, ask_server)
    _finish(lambda: plan(_paths(files, more, delete or at), *rest))


@app.command()
def explain(
    target: Annotated[
        list[str],
        Argument(metavar="KIND/NAME", help="Such as pod/web-0, deploy/cart or namespace/shop."),
    ],
    namespace: InNamespace = None,
    output: Output = "text",
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    request_timeout: Timeout = "30s",
    user: As = None,
    groups: AsGroups = None,
    ask_server: AskServer = False,
) -> None:
    """Say why a pod or a workload is in trouble, or what applies in a namespace."""
    from resource_policy.commands.explain import explain

    cluster = _connection(kubeconfig, context, request_timeout, user, groups)
    _finish(lambda: explain(target, cluster, namespace, output, ask_server))


@app.command()
def report(
    namespace: InNamespace = None,
    everywhere: Everywhere = False,
    output: Output = "text",
    limit: Limit = 50,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    request_timeout: Timeout = "30s",
    user: As = None,
    groups: AsGroups = None,
    ask_server: AskServer = False,
    violations: Annotated[
        bool, Option("--violations", help="List each violation, and not a count for each rule.")
    ] = False,
) -> None:
    """Say what is down now, what will break next, and what breaks a policy."""
    from resource_policy.commands.report import report

    cluster = _connection(kubeconfig, context, request_timeout, user, groups)
    _finish(lambda: report(cluster, namespace, everywhere, output, limit, ask_server, violations))


@app.command()
def survey(
    namespace: InNamespace = None,
    everywhere: Everywhere = False,
    output: Annotated[
        Literal["text", "json", "csv", "yaml"],
        Option("-o", "--output", help="yaml is a draft policy."),
    ] = "text",
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    request_timeout: Timeout = "30s",
    user: As = None,
    groups: AsGroups = None,
    by: Annotated[
        str | None, Option(metavar="LABEL", help="Add up the namespaces by this label of theirs.")
    ] = None,
    prometheus: PrometheusUrl = None,
    prometheus_header: Headers = None,
    prometheus_token_file: TokenFile = None,
    prometheus_login: Login = None,
    prometheus_ca: Authority = None,
    match: Match = None,
    history: History = "14d",
) -> None:
    """Show who has what capacity and how pods set their resources, and draft a first policy."""
    from resource_policy.commands.survey import survey

    cluster = _connection(kubeconfig, context, request_timeout, user, groups)
    login = prometheus_header, prometheus_token_file, prometheus_login, prometheus_ca
    settings = _prometheus(prometheus, *login, match, history)
    _finish(lambda: survey(cluster, namespace, everywhere, output, by, settings))


@app.command()
def recommend(
    namespace: InNamespace = None,
    everywhere: Everywhere = False,
    prometheus: PrometheusUrl = None,
    prometheus_header: Headers = None,
    prometheus_token_file: TokenFile = None,
    prometheus_login: Login = None,
    prometheus_ca: Authority = None,
    match: Match = None,
    history: History = "14d",
    output: Output = "text",
    limit: Limit = 50,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    request_timeout: Timeout = "2m",
    user: As = None,
    groups: AsGroups = None,
) -> None:
    """Say which requests and limits to set, from what containers have used."""
    from resource_policy.commands.recommend import recommend

    cluster = _connection(kubeconfig, context, request_timeout, user, groups)
    login = prometheus_header, prometheus_token_file, prometheus_login, prometheus_ca
    settings = _prometheus(prometheus, *login, match, history)
    _finish(lambda: recommend(cluster, settings, namespace, everywhere, output, limit))


@app.command("import")
def import_(
    namespace: InNamespace = None,
    everywhere: Everywhere = False,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    request_timeout: Timeout = "30s",
    user: As = None,
    groups: AsGroups = None,
) -> None:
    """Print policies that say what today's LimitRanges and quotas say."""
    from resource_policy.commands.importing import import_policies

    cluster = _connection(kubeconfig, context, request_timeout, user, groups)
    _finish(lambda: import_policies(cluster, namespace, everywhere))


def _inputs(files: list[str] | None, more: list[str] | None, *flags: Any) -> "Inputs":
    from resource_policy.commands.inputs import Inputs

    namespace, labels, version, built, exclude, at, charts, values, release, *options = flags
    if len(charts or ()) > 1:
        raise InputError("give one --chart, and run this once for each")
    chart = charts[0] if charts else None
    paths = _paths(files, more, built or chart)
    rendering: tuple[Any, ...] = chart, values or (), release, *(found or () for found in options)
    return Inputs(
        paths, namespace, labels or (), version, built or (), exclude or (), at, *rendering
    )


def _connection(
    kubeconfig: str | None,
    context: str | None,
    timeout: str,
    user: str | None,
    groups: list[str] | None,
) -> "Connection":
    from resource_policy.kube.client.credentials import Credentials
    from resource_policy.kube.load.cluster import Connection

    # As in kubectl, 0 is no limit.
    seconds = min(_seconds(timeout), 10**7) or 24 * 3600
    return Connection(
        Credentials(kubeconfig, context, user=user, groups=tuple(groups or ())), seconds
    )


def _prometheus(url: str | None, headers: list[str] | None, *flags: Any) -> "Settings":
    from resource_policy.prometheus.access import Settings

    # The library would split this variable at each space.
    headers = headers or [os.environ.get(env("PROMETHEUS_HEADER"), "")]
    token_file, login, ca, match, history = flags
    return Settings(url, headers, token_file, login, ca, match or (), history)


def _seconds(duration: str) -> float:
    """As kubectl reads it: whole seconds, or Go's form, such as 1m30s."""
    part = rf"([0-9]{{1,18}}(?:\.[0-9]*)?|\.[0-9]+)({'|'.join(_UNITS)})"
    if re.fullmatch(r"\+?[0-9]{1,18}(\.[0-9]+)?", duration):
        return float(duration)
    if not re.fullmatch(rf"\+?(?:{part})+", duration):
        raise typer.BadParameter("write a duration, such as 30s", param_hint="--request-timeout")
    return sum(float(number) * _UNITS[unit] for number, unit in re.findall(part, duration))


def _finish(command: Callable[[], int], cluster_failure: int = 2) -> NoReturn:
    """Exit code 1 is for findings, so whatever else ends a command is 2."""
    try:
        code = command()
        flush()
        raise typer.Exit(code)
    except (InputError, ClusterError) as error:
        cause, code = str(error), 2 if isinstance(error, InputError) else cluster_failure
    except OSError as error:
        cause, code = f"can't go on: {error}", cluster_failure
    except MemoryError:
        cause, code = "out of memory; give it fewer files or namespaces at once", cluster_failure
    with contextlib.suppress(OSError):
        say(f"error: {cause}", "red", error=True)
    raise typer.Exit(code)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except Exception:  # A bug must not pass for a finding.
        traceback.print_exc()
        sys.exit(2)


def _paths(files: list[str] | None, more: list[str] | None, instead: object = None) -> list[str]:
    if not (files or more or instead):
        raise InputError("no input; pass -f FILE, -f FOLDER, or -f - for standard input")
    return [*(files or ()), *(more or ())]
