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
