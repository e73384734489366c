"""Every gauge and counter that the operator exports. The docs are checked against this."""

from typing import Literal, NamedTuple


class Metric(NamedTuple):
    type: Literal["gauge", "counter"]
    labels: tuple[str, ...]
    help: str


def _gauge(help_text: str, *labels: str) -> Metric:
    return Metric("gauge", labels, help_text)


def _counter(help_text: str, *labels: str) -> Metric:
    return Metric("counter", labels, help_text)


MAX_WORST_WORKLOADS = 50

CATALOG = {
    "pending_pods": _gauge(
        "Pods that the scheduler now rejects for lack of this resource", "namespace", "resource"
    ),
    "unschedulable_pods": _gauge(
        "Unschedulable pods, each once: insufficient or other", "namespace", "cause"
    ),
    "scheduling_rejections_total": _counter(
        "Pods rejected for lack of this resource, once a pod", "resource"
    ),
    "pending_cpu_cores": _gauge("CPU requested by pods that are short of a resource", "namespace"),
    "pending_memory_bytes": _gauge(
        "Memory requested by pods that are short of a resource", "namespace"
    ),
    "pending_oldest_timestamp_seconds": _gauge(
        "Since when the oldest pod short of this resource is unschedulable", "namespace", "resource"
    ),
    "pending_pods_by_fit": _gauge(
        "Pods short of a resource or a pod slot: TooLarge, Fragmented, Full or Unknown",
        "namespace",
        "fit",
    ),
    "cluster_allocatable_cpu_cores": _gauge("Allocatable CPU of the nodes that are up"),
    "cluster_allocatable_memory_bytes": _gauge("Allocatable memory of the nodes that are up"),
    "cluster_requested_cpu_cores": _gauge("CPU requested on the nodes that are up"),
    "cluster_requested_memory_bytes": _gauge("Memory requested on the nodes that are up"),
    "largest_free_cpu_cores": _gauge("The most unrequested CPU on one ready, uncordoned node"),
    "largest_free_memory_bytes": _gauge(
        "The most unrequested memory on one ready, uncordoned node"
    ),
    "requested_cpu_cores": _gauge("CPU requested by its pods, pending ones too", "namespace"),
    "requested_memory_bytes": _gauge("Memory requested by its pods, pending ones too", "namespace"),
    "pods": _gauge("Pods by QoS class", "namespace", "qos_class"),
    "qos_violations": _gauge(
        "Pods below the policy's minimum and not exempt", "namespace", "policy", "qos_class"
    ),
    "exempt_pods": _gauge("Pods that the policy's exemptions cover", "namespace", "policy"),
    "rule_violations": _gauge(
        "Pods that break the rule and are not exempt", "namespace", "policy", "rule"
    ),
    "exemption_expiry_timestamp_seconds": _gauge(
        "When the next exemption or quota override that workloads rely on expires", "policy"
    ),
    "oom_kills_total": _counter("Containers killed for lack of memory", "namespace", "qos_class"),
    "evictions_total": _counter("Pods that the kubelet evicted", "namespace", "resource"),
    "stuck_resizes": _gauge("Pods whose resize is Infeasible or Deferred", "namespace", "reason"),
    "down_workloads": _gauge("Workloads that lack running pods or their resources", "namespace"),
    "quota_used_ratio": _gauge(
        "The used share of a quota's key, from 0.75 up", "namespace", "quota", "resource"
    ),
    "at_risk_workloads": _gauge("Running workloads whose next pod would be refused", "namespace"),
    "blocked_workloads": _gauge(
        "Workloads whose pods a LimitRange or a policy is refusing", "namespace"
    ),
    "quota_at_risk_workloads": _gauge(
        "Workloads whose next pod or rollout a quota will refuse", "namespace"
    ),
    "quota_blocked_workloads": _gauge("Workloads whose pods a quota is refusing", "namespace"),
    "budget_hard": _gauge("A shared budget's total, in base units", "policy", "group", "resource"),
    "budget_used": _gauge("What its namespaces use of it together", "policy", "group", "resource"),
    "budget_refusals_total": _counter(
        "Requests that the gate refused for lack of this", "policy", "group", "resource"
    ),
    "budget_gate_up": _gauge("1 if the API server is proved to reach the budgets' gate"),
    "worst_workloads": _gauge(
        "Pods of each of the worst workloads", "namespace", "kind", "workload", "state"
    ),
    "policy_ready": _gauge("1 if the policy's LimitRanges and quotas are in place", "policy"),
    "policy_stalled": _gauge("1 if the policy is invalid", "policy"),
    "policy_conflicts": _gauge("Conflicts with other LimitRanges and policies", "policy"),
    "policy_warnings": _gauge("Warnings in the policy's status", "policy"),
    "ready": _gauge("1 if every kind is synced and fresh"),
    "watch_stale": _gauge("1 if the data of this kind may be out of date", "kind"),
    "watch_last_contact_timestamp_seconds": _gauge(
        "When the API server last answered for this kind", "kind"
    ),
    "watch_events_total": _counter("Watch events received", "kind"),
    "watch_listings_total": _counter("Full listings completed", "kind"),
    "watch_errors_total": _counter("Lists and watches that failed", "kind"),
    "decode_errors_total": _counter("Objects that could not be decoded", "kind"),
    "queue_depth": _gauge("Objects waiting to be written, or for a write to be confirmed"),
    "writes_total": _counter("Successful writes", "kind"),
    "write_errors_total": _counter("Failed writes", "kind"),
    "drift_repairs_total": _counter("LimitRanges and quotas restored after an edit or a deletion"),
    "contested_objects": _gauge("Objects that something keeps changing back", "kind"),
    "guarded": _gauge("1 if the guard covers the operator's identity"),
    "build_info": _gauge("Always 1", "version"),
}
