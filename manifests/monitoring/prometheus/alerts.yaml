# `max by` keeps two operator pods in a rollout from doubling a count or an alert.
# `label_replace` is for a scrape that moves our `namespace` to `exported_namespace`.
groups:
  - name: resource-policy
    rules:
      - alert: PodsPendingForResources
        expr: >-
          max by (namespace, resource) (label_replace(resource_policy_pending_pods{resource=~"cpu|memory"},
            "namespace", "$1", "exported_namespace", "(.+)")) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} pod(s) in {{ $labels.namespace }} are pending for lack of {{ $labels.resource }}"
          runbook: Run `resource-policy report -n {{ $labels.namespace }}`. It says whether to add nodes or shrink the pods.
      - alert: PodCanNeverFit
        expr: >-
          max by (namespace) (label_replace(resource_policy_pending_pods_by_fit{fit="TooLarge"},
            "namespace", "$1", "exported_namespace", "(.+)")) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} pod(s) in {{ $labels.namespace }} are larger than every node that they could use"
          runbook: Run `resource-policy report -n {{ $labels.namespace }}`. Shrink the pod or add a bigger node; more of the same nodes won't help.
      - alert: WorkloadsBlocked
        expr: >-
          max by (namespace) (label_replace(resource_policy_blocked_workloads,
            "namespace", "$1", "exported_namespace", "(.+)")) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "A LimitRange or a policy is refusing the pods of {{ $value }} workload(s) in {{ $labels.namespace }}"
          runbook: Run `resource-policy report -n {{ $labels.namespace }}`. Mend the container that it names, or loosen the policy.
      - alert: WorkloadsBlockedByQuota
        expr: >-
          max by (namespace) (label_replace(resource_policy_quota_blocked_workloads,
            "namespace", "$1", "exported_namespace", "(.+)")) > 0
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: "A ResourceQuota is refusing the pods of {{ $value }} workload(s) in {{ $labels.namespace }}"
          runbook: Run `resource-policy report -n {{ $labels.namespace }}`. It says how much more quota is needed, and who takes the most.
      - alert: PodsPendingForOtherResources
        expr: >-
          max by (namespace, resource) (label_replace(resource_policy_pending_pods{resource!~"cpu|memory"},
            "namespace", "$1", "exported_namespace", "(.+)")) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} pod(s) in {{ $labels.namespace }} are pending for lack of {{ $labels.resource }}"
          runbook: Run `resource-policy report -n {{ $labels.namespace }}`. It says which nodes or devices are missing.
      - alert: PodsUnschedulable
        expr: >-
          max by (namespace) (label_replace(resource_policy_unschedulable_pods{cause="other"},
            "namespace", "$1", "exported_namespace", "(.+)")) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} pod(s) in {{ $labels.namespace }} are unschedulable, and not for lack of a resource"
          runbook: Run `resource-policy report -n {{ $labels.namespace }}`. It names the taint or the selector, or quotes the scheduler.
      - alert: WorkloadsAtRisk
        expr: >-
          max by (namespace) (label_replace(resource_policy_at_risk_workloads,
            "namespace", "$1", "exported_namespace", "(.+)")) > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "A LimitRange or a policy will refuse the next pod of {{ $value }} workload(s) in {{ $labels.namespace }}"
          runbook: Run `resource-policy report -n {{ $labels.namespace }}`. Mend them before the next deploy or drain.
      - alert: WorkloadsAtRiskFromQuota
        expr: >-
          max by (namespace) (label_replace(resource_policy_quota_at_risk_workloads,
            "namespace", "$1", "exported_namespace", "(.+)")) > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "A quota will stop the next pod or rollout of {{ $value }} workload(s) in {{ $labels.namespace }}"
          runbook: Run `resource-policy report -n {{ $labels.namespace }}`. It says how much more quota is needed.
      - alert: QuotaAlmostFull
        expr: >-
          max by (namespace, quota, resource) (label_replace(resource_policy_quota_used_ratio,
            "namespace", "$1", "exported_namespace", "(.+)")) > 0.9
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "ResourceQuota {{ $labels.quota }} in {{ $labels.namespace }} has {{ $value | humanizePercentage }} of its {{ $labels.resource }} in use"
          runbook: Run `resource-policy explain namespace/{{ $labels.namespace }}` for what is left.
      - alert: BudgetAlmostFull
        expr: >-
          max by (policy, group, resource) (resource_policy_budget_used / (resource_policy_budget_hard > 0)) > 0.9
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The budget of {{ $labels.group }} has {{ $value | humanizePercentage }} of its {{ $labels.resource }} in use"
          runbook: Run `resource-policy explain namespace/NAME` for one of its namespaces. It shows what each takes.
      - alert: PodsEvicted
        expr: >-
          max by (namespace, resource) (label_replace(
            (resource_policy_evictions_total unless resource_policy_evictions_total offset 30m)
            or increase(resource_policy_evictions_total[30m]),
            "namespace", "$1", "exported_namespace", "(.+)"
          )) > 0
        labels:
          severity: warning
        annotations:
          summary: "Pods in {{ $labels.namespace }} were evicted for {{ $labels.resource }}"
          runbook: Run `resource-policy report -n {{ $labels.namespace }}`. It names the limit or the request, and where that came from.
      - alert: BudgetGateUnreachable
        expr: max(resource_policy_budget_gate_up) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The API server doesn't reach the gate of shared budgets, so a burst can overdraw them
          runbook: Run `kubectl describe respol`. The warning budget-gate-unreachable gives the cause.
      - alert: ContainersOOMKilledRepeatedly
        # A series appears with its first kill, which increase() would miss.
        expr: >-
          sum by (namespace) (max by (namespace, qos_class) (label_replace(
            (resource_policy_oom_kills_total unless resource_policy_oom_kills_total offset 30m)
            or increase(resource_policy_oom_kills_total[30m]),
            "namespace", "$1", "exported_namespace", "(.+)"
          ))) >= 3
        labels:
          severity: warning
        annotations:
          summary: "Containers in {{ $labels.namespace }} keep being killed for lack of memory"
          runbook: Run `resource-policy report -n {{ $labels.namespace }}` for the pods, and `explain` one for its limit.
      - alert: ExemptionExpiresSoon
        expr: min by (policy) (resource_policy_exemption_expiry_timestamp_seconds) - time() < 7 * 86400
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "An exemption or a quota override of ResourcePolicy {{ $labels.policy }} that workloads rely on ends within a week"
          runbook: Run `resource-policy report -A` for the time, and `resource-policy plan --at` it for what will break.
      - alert: ResourcePolicyContested
        expr: max by (kind) (resource_policy_contested_objects) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Something keeps changing {{ $value }} {{ $labels.kind }} object(s) back"
          runbook: Run `kubectl describe respol`. Its conflicts name the other field manager.
      - alert: ResourcePolicyStalled
        expr: max by (policy) (resource_policy_policy_stalled) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "ResourcePolicy {{ $labels.policy }} is invalid and changes nothing"
          runbook: Run `kubectl get respol {{ $labels.policy }} -o wide`, and mend the field that it names.
      - alert: ResourcePolicyOperatorDown
        expr: absent(resource_policy_ready)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: No resource-policy operator is being scraped, so its other alerts can't fire
          runbook: Run `kubectl -n resource-policy-system describe pods`, and check that Prometheus has the target.
      - alert: ResourcePolicyOperatorStale
        expr: max(resource_policy_ready) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The resource-policy operator's view of the cluster is out of date
          runbook: Run `kubectl -n resource-policy-system logs deploy/resource-policy-operator`. Each failing watch logs its kind and cause.
