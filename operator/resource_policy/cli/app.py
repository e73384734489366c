"""The commands and their flags.

Each command imports its module only when it runs, so that `check` and `--help` don't wait for
the cluster libraries.
"""

import gc
import io
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import wraps
from typing import Annotated, Any, Literal, NoReturn

import typer
from typer import Argument, Option

from resource_policy import __version__
from resource_policy.cli.flags import (
    AskServer,
    At,
    ClusterFlags,
    Context,
    FailOn,
    Files,
    Ignore,
    InNamespace,
    InputFlags,
    Kubeconfig,
    Limit,
    MoreFiles,
    Output,
    PatientClusterFlags,
    PrometheusFlags,
    ScenarioFlags,
    ScopeFlags,
    env,
    flattened,
    paths_in,
    single,
)
from resource_policy.cli.render.terminal import (
    flush,
    print_json,
    print_notes,
    report_errors,
    say,
    spinner,
    write,
)
from resource_policy.files.errors import InputError
from resource_policy.kube.client.errors import ClusterError

app = typer.Typer(
    help="Keep LimitRanges, quotas and pods' resources to a policy, and see what it will break.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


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


def _command(function: Callable[..., int | None]) -> None:
    """Exit code 1 is for findings, so whatever else ends a command is 2. The operator has none."""
    name = function.__name__.strip("_")
    failure, flat = 1 if name == "run" else 2, flattened(function)

    @app.command(name)
    @wraps(flat)
    def finish(**flags: Any) -> NoReturn:
        try:
            code = flat(**flags) or 0
            flush()
            raise typer.Exit(code)
        except ExceptionGroup as group:
            if group.split(InputError)[1]:
                raise
            causes: Sequence[Exception] = group.exceptions
            code = 2
        except (InputError, ClusterError) as error:
            causes, code = (error,), 2 if isinstance(error, InputError) else failure
        except OSError as error:
            causes, code = (OSError(f"can't go on: {error}"),), failure
        except UnicodeEncodeError as error:
            cause = f"{error.object!r} can't be written in {error.encoding}; use a UTF-8 locale"
            causes, code = (ValueError(cause),), failure
        except MemoryError:
            causes, code = (
                (MemoryError("out of memory; give it fewer files or namespaces at once"),),
                failure,
            )
        with suppress(OSError):
            report_errors(causes)
        raise typer.Exit(code)


@_command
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
) -> int:
    """Run the operator."""
    gc.disable()  # Until the operator starts: loading its libraries makes no garbage.
    from resource_policy.commands.run import run
    from resource_policy.kube.client.credentials import Credentials

    credentials = Credentials(kubeconfig, context, prefer_in_cluster=True)
    tuning = (write_rate, write_concurrency, watch_timeout, log_level, event_renewal)
    return run(credentials, metrics_address, webhook_address, *tuning)


@_command
def check(
    inputs: InputFlags,
    output: Annotated[
        Literal["text", "json", "sarif", "junit"],
        Option("-o", "--output", help="The output format."),
    ] = "text",
    baseline: Annotated[
        str | None, Option(metavar="FILE", help="An earlier `check -o json`, whose findings pass.")
    ] = None,
    fail_on: FailOn = "error",
    ignore: Ignore = None,
) -> int:
    """Say what a cluster would do with these manifests, offline."""
    from resource_policy.cli.render.manifests import check as render
    from resource_policy.commands.check import check
    from resource_policy.commands.ignoring import Ignoring

    with spinner() as progress:
        result = check(inputs.parsed(progress), baseline, Ignoring(ignore or ()))
    judgement, errors = result.judgement, result.found.errors
    if output == "json":
        print_json(render.check_json(result))
    elif output == "sarif":
        from resource_policy.cli.render.manifests.sarif import sarif

        print_json(sarif(judgement, errors, bool(baseline)))
    elif output == "junit":
        from resource_policy.cli.render.manifests.junit import junit

        write(junit(judgement, result.found, fail_on))
    else:
        render.print_check(result)
    if errors:
        raise ExceptionGroup("", errors)
    # A gate that can't tell which policies apply must not turn green.
    if not (failed := result.fails(fail_on)) and judgement.unknown_labels:
        raise InputError(judgement.unknown_labels[0].message)
    return int(failed)


@_command
def fix(
    inputs: InputFlags,
    write: Annotated[bool, Option("--write", help="Change the files.")] = False,
    sizes: Annotated[
        str | None, Option(metavar="FILE", help="An earlier `recommend -o json`, to apply as well.")
    ] = None,
    ignore: Ignore = None,
) -> int:
    """Print the smallest diff that mends the findings of `check`, or apply it."""
    from resource_policy.cli.render.manifests.fix import print_fix
    from resource_policy.commands.fix import fix
    from resource_policy.commands.ignoring import Ignoring

    with spinner() as progress:
        result = fix(inputs.parsed(progress), write, sizes, Ignoring(ignore or ()))
    print_fix(result, write)
    return int(bool(result.left or result.errors or (result.by_hand and write)))


@_command
def plan(
    cluster: ClusterFlags,
    more: MoreFiles = None,
    files: Files = None,
    namespace: Annotated[
        list[str] | None,
        Option("-n", "--namespace", metavar="NAME", help="Look at this namespace only."),
    ] = None,
    output: Output = "text",
    limit: Limit = 50,
    delete: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Preview deleting a policy, a limitrange/NAME or a resourcequota/NAME.",
        ),
    ] = None,
    at: At = None,
    fail_on: FailOn = "error",
    ask_server: AskServer = False,
    ignore: Ignore = None,
) -> int:
    """Show what a policy, a label, a LimitRange, a quota or a deploy would change or break."""
    from resource_policy.cli.render.plan_json import plan_json
    from resource_policy.cli.render.plan_text import print_plan
    from resource_policy.commands.ignoring import Ignoring
    from resource_policy.commands.inputs import moment
    from resource_policy.commands.plan import files_to_plan, plan

    paths, later = paths_in(files, more, delete or at), moment(at) if at else None
    ignoring, home = Ignoring(ignore or ()), (only := single(namespace))
    with suppress(ClusterError):  # A mistake in the files is told first.
        home = home or cluster.credentials.namespace()
    found = files_to_plan(paths, home or "default")
    with cluster.connect() as connected:
        result = plan(connected, found, only, delete=delete or (), at=later, ask=ask_server)
    result = result.without(ignoring) if ignore else result
    if output == "json":
        cluster.print_json(plan_json(result))
    else:
        cluster.print_head(() if result.previews or paths or delete else result.notes)
        if result.previews or paths or delete:
            print_plan(result, limit or None)
        else:
            say("No exemption or override expires in that time, so nothing would change.")
    return int(result.fails(fail_on))


@_command
def explain(
    target: Annotated[
        list[str],
        Argument(metavar="KIND/NAME", help="Such as pod/web-0, deploy/cart or namespace/shop."),
    ],
    cluster: ClusterFlags,
    namespace: InNamespace = None,
    output: Output = "text",
    ask_server: AskServer = False,
) -> None:
    """Say why a pod or a workload is in trouble, or what applies in a namespace."""
    from resource_policy.cli.render.explain_json import explanation_json
    from resource_policy.cli.render.explain_text import print_explanation
    from resource_policy.commands.explain.target import explain, target_of

    kind, name = target_of(target)
    with cluster.connect() as connected:
        found = explain(
            connected, kind, name, single(namespace) or cluster.credentials.namespace(), ask_server
        )
    (print_json if output == "json" else print_explanation)(explanation_json(found))


@_command
def report(
    scope: ScopeFlags,
    cluster: ClusterFlags,
    output: Output = "text",
    limit: Limit = 50,
    ask_server: AskServer = False,
    violations: Annotated[
        bool, Option("--violations", help="List each violation, and not a count for each rule.")
    ] = False,
    ignore: Ignore = None,
) -> None:
    """Say what is down now, what will break next, and what breaks a policy."""
    from resource_policy.cli.render.report import print_report, report_json
    from resource_policy.commands.ignoring import Ignoring
    from resource_policy.commands.report import report

    ignoring = Ignoring(ignore or ())
    with cluster.connect() as connected:
        result = report(connected, where := scope.parsed(cluster), ask_server, ignoring)
    for policy in result.invalid:
        say(f'warning: policy "{policy.name}" is invalid: {policy.error}', error=True)
    if output == "json":
        cluster.print_json(report_json(result))
    else:
        cluster.print_head(result.notes)
        print_report(result, where.title, limit or None, violations)


@_command
def simulate(
    scenario: ScenarioFlags,
    scope: ScopeFlags,
    cluster: ClusterFlags,
    output: Output = "text",
    limit: Limit = 10,
    fail_on: FailOn = "error",
) -> int:
    """Say whether every pod comes back after a drain, an upgrade or a lost zone."""
    from resource_policy.cli.render.simulation import print_simulation, simulation_json
    from resource_policy.commands.simulate import simulate

    where = scope.parsed(None)
    home = where.names[0] if len(where.names) == 1 else ""
    with suppress(ClusterError):  # A mistake in the flags or the files is told first.
        home = home or cluster.credentials.namespace()
    question = scenario.parsed(home or "default")
    with cluster.connect() as connected:
        result = simulate(connected, question, where)
    if output == "json":
        cluster.print_json(simulation_json(result))
    else:
        cluster.print_head(result.notes)
        print_simulation(result, limit or None)
    return int(result.fails(fail_on))


@_command
def survey(
    scope: ScopeFlags,
    cluster: ClusterFlags,
    usage: PrometheusFlags,
    output: Annotated[
        Literal["text", "json", "csv", "yaml"],
        Option("-o", "--output", help="yaml is a draft policy."),
    ] = "text",
    by: Annotated[
        str | None, Option(metavar="LABEL", help="Add up the namespaces by this label of theirs.")
    ] = None,
    pool_label: Annotated[
        str | None, Option(metavar="LABEL", help="Add up the nodes by this label of theirs.")
    ] = None,
    prices: Annotated[
        str | None, Option(metavar="FILE", help="Each resource's price for a month, to show costs.")
    ] = None,
    limit: Annotated[
        int, Option(min=0, help="Rows of capacity; 0 for all, and for each namespace's details.")
    ] = 12,
) -> None:
    """Show who has what capacity and how pods set their resources, and draft a first policy."""
    from resource_policy.cli.render import survey as render
    from resource_policy.cli.render.capacity import print_capacity, print_csv, print_pools
    from resource_policy.commands.survey import draft_policy, survey
    from resource_policy.files.prices import read_prices

    if output == "yaml":
        with cluster.connect() as connected:
            drafted = draft_policy(connected, scope.parsed(cluster))
        return render.print_draft(drafted)
    reader = usage.reader(cluster.timeout) if usage.prometheus else None
    priced = read_prices(prices) if prices else None
    with cluster.connect() as connected:
        result = survey(connected, scope.parsed(cluster), by, reader, priced, pool_label)
    if output == "json":
        return print_json(render.survey_json(result))
    if output == "csv":
        for note in result.notes:
            say(f"warning: {note.message}", "yellow", error=True)
        return print_csv(result.groups, priced)
    print_notes(result.notes)
    print_capacity(result, by or "namespace", bool(reader), limit or None)
    print_pools(result, limit or None)
    return render.print_survey(result, limit or None)


@_command
def recommend(
    scope: ScopeFlags,
    usage: PrometheusFlags,
    cluster: PatientClusterFlags,
    output: Output = "text",
    limit: Limit = 50,
) -> None:
    """Say which requests and limits to set, from what containers have used."""
    from resource_policy.cli.render.sizes import print_sizes, sizes_json
    from resource_policy.commands.recommend import recommend

    reader = usage.reader(cluster.timeout)
    with cluster.connect() as connected:
        result = recommend(connected, reader, scope.parsed(cluster))
    if output == "json":
        cluster.print_json(sizes_json(result.namespaces, result.notes))
    else:
        cluster.print_head(result.notes)
        print_sizes(result.namespaces, limit or None)


@_command
def import_(scope: ScopeFlags, cluster: ClusterFlags) -> None:
    """Print policies that say what today's LimitRanges and quotas say."""
    from resource_policy.cli.render.importing import print_import
    from resource_policy.commands.importing import import_policies

    with cluster.connect() as connected:
        result = import_policies(connected, where := scope.parsed(cluster))
    print_import(result, where)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except Exception:  # A bug must not pass for a finding.
        traceback.print_exc()
        sys.exit(2)
