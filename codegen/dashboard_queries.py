"""What the dashboard asks Prometheus, row by row."""

from dataclasses import dataclass
from typing import Literal

from resource_policy.api.names import METRIC_PREFIX as P
from resource_policy.controller.telemetry.catalog import CATALOG, MAX_WORST_WORKLOADS

_READY = f"{P}ready == 1"
# 0 while an operator is up to date and nothing otherwise, so a dead one doesn't look quiet.
_ZERO = f"0 * max({_READY})"


@dataclass(frozen=True)
class Panel:
    title: str
    description: str
    queries: dict[str, str]
    """Expressions by legend."""
    style: Literal["stat", "graph", "table"] = "stat"
    unit: str = "short"
    width: int = 4
    alarm: Literal["above zero", "at zero", "never"] = "above zero"
    words: tuple[str, ...] = ()
    """What a stat shows for 0, for 1 and so on."""


def renamed(expression: str) -> str:
    """A scrape that doesn't honour labels moves our `namespace` to `exported_namespace`."""
    return f'label_replace({expression}, "namespace", "$1", "exported_namespace", "(.+)")'


def _once(name: str, form: str, *matchers: str) -> str:
    """One series for each set of our labels, however many operators are running.

    `form` is an expression with {0} in place of the chosen series.
    """
    labels = CATALOG[name].labels
    rest = [*(['policy=~"$policy"'] if "policy" in labels else []), *matchers]

    def chosen(*first: str) -> str:
        return form.format(f"{P}{name}{{{', '.join([*first, *rest])}}}")

    series = chosen()
    if "namespace" in labels:
        plain = chosen('namespace=~"$namespace"', 'exported_namespace=""')
        moved = chosen('exported_namespace=~"$namespace"', 'exported_namespace!=""')
        series = renamed(f"{plain} or {moved}")
    return f"max by ({', '.join(labels)}) ({series} and on (job, instance) {_READY})"


def _gauge(name: str, *matchers: str) -> str:
    return _once(name, "{0}", *matchers)


def _sum(expression: str, by: str = "") -> str:
    return f"sum by ({by}) ({expression}) or on () {_ZERO}"


def _total(name: str, *matchers: str, by: str = "") -> str:
    return _sum(_gauge(name, *matchers), by)


def _top(name: str, by: str) -> str:
    return f"topk(20, sum by ({by}) ({_gauge(name)}))"


def _increase(name: str, by: str = "") -> str:
    return _sum(_once(name, "increase({0}[5m])"), by)


def _oom_kills() -> str:
    # A series appears with its first kill, which increase() would miss.
    kills = "(({0} unless {0} offset 5m) or increase({0}[5m]))"
    return _sum(_once("oom_kills_total", kills), "qos_class")


def _capacity(unit: str) -> dict[str, str]:
    return {
        "allocatable": _gauge(f"cluster_allocatable_{unit}"),
        "requested": _gauge(f"cluster_requested_{unit}"),
        "most free on one node": _gauge(f"largest_free_{unit}"),
    }


_OLDEST = f"time() - min({_gauge('pending_oldest_timestamp_seconds')}) or on () {_ZERO}"
_WAITS = (
    f"max by (le) (rate({P}scheduling_wait_seconds_bucket[1h]) and on (job, instance) {_READY})"
)
_FULLNESS = f"{_gauge('budget_used')} / ({_gauge('budget_hard')} > 0)"

_CONTAINERS = '{namespace=~"$namespace", container!="", container!="POD"}'
_WORKING_SET = f"container_memory_working_set_bytes{_CONTAINERS}"


def _requested_and_used(unit: str, series: str) -> dict[str, str]:
    """For the ten namespaces that request the most. A container may be scraped twice."""
    requested = f"topk(10, {_gauge(f'requested_{unit}')})"
    used = f"sum by (namespace) (max by (namespace, pod, container) ({series}))"
    return {
        "{{namespace}} requested": requested,
        "{{namespace}} used": f"{used} and on (namespace) {requested}",
    }


ROWS: dict[str, list[Panel]] = {
    "Is anything stuck now?": [
        Panel(
            "Operator",
            "Whether an operator is running with fresh data. If not, other panels show no data.",
            {"": f"max({P}ready) or vector(0)"},
            alarm="at zero",
            words=("Down or stale", "Up"),
        ),
        Panel(
            "Short of CPU",
            "Pods that the scheduler rejects for lack of CPU.",
            {"": _total("pending_pods", 'resource="cpu"')},
        ),
        Panel(
            "Short of memory",
            "Pods that the scheduler rejects for lack of memory.",
            {"": _total("pending_pods", 'resource="memory"')},
        ),
        Panel(
            "Unschedulable otherwise",
            "Pods held by taints, selectors, claims and the like, which can hide a shortage.",
            {"": _total("unschedulable_pods", 'cause="other"')},
        ),
        Panel(
            "Longest wait",
            "How long the oldest pod that is short of a resource has been unschedulable.",
            {"": _OLDEST},
            unit="s",
        ),
        Panel(
            "Blocked workloads",
            "Workloads whose pods a LimitRange or a policy refuses. They have no Pending pod.",
            {"": _total("blocked_workloads")},
        ),
        Panel(
            "Worst workloads",
            f"The cluster's worst {MAX_WORST_WORKLOADS},"
            f" with their pods. `resource-policy explain KIND/NAME` says why.",
            {"": _gauge("worst_workloads")},
            "table",
            width=24,
        ),
        Panel(
            "Pending pods by resource",
            "A pod that is short of two resources counts under both.",
            {"{{resource}}": _total("pending_pods", by="resource")},
            "graph",
            width=14,
        ),
        Panel(
            "Pending pods by namespace",
            "`resource-policy report -n NAMESPACE` names the workloads.",
            {"": _top("pending_pods", "namespace, resource")},
            "table",
            width=10,
        ),
    ],
    "Why, and how much capacity is missing?": [
        *(
            Panel(fit, meaning, {"": _total("pending_pods_by_fit", f'fit="{fit}"')})
            for fit, meaning in {
                "TooLarge": (
                    "Fits no usable node beside its DaemonSets. Shrink it or add a bigger node."
                ),
                "Fragmented": "There is enough room, but not on one node. Add one, or repack.",
                "Full": (
                    "The usable nodes' free room doesn't add up to the pod. `resource-policy"
                    " report` says how many nodes to add."
                ),
                "Unknown": "No node is usable, or one seems to have room. Explain the pod.",
            }.items()
        ),
        Panel(
            "CPU waiting",
            "Cores requested by the pods that are short of a resource.",
            {"": _total("pending_cpu_cores")},
        ),
        Panel(
            "Memory waiting",
            "Memory requested by the pods that are short of a resource.",
            {"": _total("pending_memory_bytes")},
            unit="bytes",
        ),
        Panel(
            "Cluster CPU", "Cores, for all namespaces.", _capacity("cpu_cores"), "graph", width=8
        ),
        Panel(
            "Cluster memory", "For all namespaces.", _capacity("memory_bytes"), "graph", "bytes", 8
        ),
        Panel(
            "Wait of rejected pods",
            "From the first rejection until the pod was bound, over an hour, for all namespaces.",
            {"90th percentile": f"histogram_quantile(0.9, {_WAITS}) >= 0 or on () {_ZERO}"},
            "graph",
            "s",
            8,
        ),
    ],
    "Does a quota stand in the way?": [
        Panel(
            "Blocked by a quota",
            "Workloads whose pods a quota refuses. They have no Pending pod.",
            {"": _total("quota_blocked_workloads")},
            width=12,
        ),
        Panel(
            "At risk from a quota",
            "Running now, but their next pod or rollout won't fit.",
            {"": _total("quota_at_risk_workloads")},
            width=12,
        ),
        *(
            Panel(
                f"{title} by namespace",
                "`resource-policy report -n NAMESPACE` says how much more quota is needed.",
                {"": _top(name, "namespace")},
                "table",
                width=12,
            )
            for title, name in (
                ("Quota-blocked", "quota_blocked_workloads"),
                ("Quota at risk", "quota_at_risk_workloads"),
            )
        ),
    ],
    "How full are the shared budgets?": [
        Panel(
            "Fullest budgets",
            "What each group uses of its total. `explain namespace/NAME` says where.",
            {"": f"topk(20, {_FULLNESS})"},
            "table",
            "percentunit",
            width=12,
        ),
        Panel(
            "Budget gate",
            "Whether the API server reaches it, where a budget is shared.",
            {"": f"1 - max({_gauge('budget_gate_up')}) or on () {_ZERO}"},
            words=("Reached, or not needed", "Not reached"),
        ),
        Panel(
            "Refusals by group",
            "Requests that the gate refused in 5 minutes. Their Events are on the quotas.",
            {"{{group}}": _increase("budget_refusals_total", "group")},
            "graph",
            width=8,
        ),
        Panel(
            "Budget use by group",
            "Each group's fullest resource. It is empty unless a policy has quota.sharedBy.",
            {"{{group}}": f"topk(20, max by (group) ({_FULLNESS}))"},
            "graph",
            "percentunit",
            width=24,
        ),
    ],
    "Who requests more than they use?": [
        Panel(
            "Container series",
            "Whether this Prometheus has the kubelets' cAdvisor series. Without them, the graphs"
            " beside this show only what is requested.",
            {"": f"sgn(count({_WORKING_SET})) or {_ZERO}"},
            alarm="at zero",
            words=("Missing: usage is not shown", "Found"),
        ),
        Panel(
            "CPU requested and used",
            "Cores. `resource-policy recommend -n NAMESPACE` says what to set.",
            _requested_and_used(
                "cpu_cores", f"rate(container_cpu_usage_seconds_total{_CONTAINERS}[5m])"
            ),
            "graph",
            width=10,
        ),
        Panel(
            "Memory requested and used",
            "The working set. `resource-policy recommend -n NAMESPACE` says what to set.",
            _requested_and_used("memory_bytes", _WORKING_SET),
            "graph",
            "bytes",
            10,
        ),
    ],
    "Who is below policy?": [
        Panel(
            "Violations",
            "Pods below a minimum and not exempt, once for each policy that they break.",
            {"": _total("qos_violations")},
            width=8,
        ),
        Panel(
            "Rule violations",
            "Pods that break a rule and are not exempt, once for each rule.",
            {"": _total("rule_violations")},
            width=8,
        ),
        Panel(
            "Exempt",
            "Pods that would violate a policy but for an exemption.",
            {"": _total("exempt_pods")},
            width=8,
            alarm="never",
        ),
        Panel(
            "Violations by namespace",
            "`kubectl get pods -A -l resourcepolicy.dev/qos-violation` lists the pods.",
            {"": _top("qos_violations", "namespace, policy, qos_class")},
            "table",
            width=10,
        ),
        Panel(
            "Pods by class",
            "Pods that are neither finished nor being deleted.",
            {"{{qos_class}}": _total("pods", by="qos_class")},
            "graph",
            width=7,
        ),
        Panel(
            "OOM kills by class",
            "Containers killed for lack of memory in the last five minutes.",
            {"{{qos_class}}": _oom_kills()},
            "graph",
            width=7,
        ),
        Panel(
            "Rule violations by namespace",
            "`kubectl get pods -A -l resourcepolicy.dev/rule-violation` lists the pods.",
            {"": _top("rule_violations", "namespace, policy, rule")},
            "table",
            width=24,
        ),
    ],
    "What will break next?": [
        Panel(
            "At-risk workloads",
            "Running now, but their next pod would be refused.",
            {"": _total("at_risk_workloads")},
            width=8,
        ),
        Panel(
            "Policy warnings",
            "Legal but harmful settings. `kubectl describe respol` shows them.",
            {"": _total("policy_warnings")},
            width=8,
        ),
        Panel(
            "Conflicts",
            "Other LimitRanges in selected namespaces, and namespaces lost to another policy.",
            {"": _total("policy_conflicts")},
            width=8,
        ),
        Panel(
            "At risk by namespace",
            "`resource-policy report -n NAMESPACE` gives the container and the fix.",
            {"": _top("at_risk_workloads", "namespace")},
            "table",
            width=12,
        ),
        Panel(
            "Blocked by namespace",
            "`resource-policy report -n NAMESPACE` gives the container and the fix.",
            {"": _top("blocked_workloads", "namespace")},
            "table",
            width=12,
        ),
    ],
    "Is the operator healthy?": [
        Panel(
            "Stalled policies",
            "Invalid policies. They change nothing until they are mended.",
            {"": _total("policy_stalled")},
            width=6,
        ),
        Panel(
            "Unready policies",
            "Policies whose LimitRanges are not all in place.",
            {"": _sum(f"1 - {_gauge('policy_ready')}")},
            width=6,
        ),
        Panel(
            "Stale watches",
            "Kinds whose data may be out of date, in the best-informed operator.",
            {"": f"min(sum by (job, instance) ({P}watch_stale))"},
            width=6,
        ),
        Panel(
            "Queue",
            "Objects waiting to be written.",
            {"": f"max({P}queue_depth)"},
            width=6,
            alarm="never",
        ),
        Panel(
            "Time since last contact",
            "The most silent watch. Up to --watch-timeout is normal.",
            {
                "{{instance}}": "max by (instance) (time()"
                f" - ({P}watch_last_contact_timestamp_seconds > 0))"
            },
            "graph",
            "s",
            8,
        ),
        Panel(
            "Errors and repairs",
            "In the last five minutes. Steady repairs mean that something else edits LimitRanges.",
            {
                "failed writes": _increase("write_errors_total"),
                "undecodable objects": _increase("decode_errors_total"),
                "drift repairs": _increase("drift_repairs_total"),
            },
            "graph",
            width=8,
        ),
        Panel(
            "Operator memory",
            "Resident memory of each operator pod.",
            {"{{instance}}": f"process_resident_memory_bytes and on (job, instance) {P}build_info"},
            "graph",
            "bytes",
            8,
        ),
    ],
}
