rule_files:
  - ../../manifests/monitoring/prometheus/alerts.yaml
tests:
  - name: trouble fires once, after its delay, with two operators running
    interval: 1m
    input_series:
      - {series: 'resource_policy_ready{instance="a"}', values: 1x20}
      - {series: 'resource_policy_ready{instance="b"}', values: 0x20}
      - {series: 'resource_policy_pending_pods{instance="a",namespace="shop",resource="cpu"}', values: 2x20}
      - {series: 'resource_policy_pending_pods{instance="b",namespace="shop",resource="cpu"}', values: 2x20}
      - {series: 'resource_policy_pending_pods{namespace="ml",resource="nvidia.com/gpu"}', values: 1x20}
      - {series: 'resource_policy_pending_pods_by_fit{namespace="shop",fit="TooLarge"}', values: 1x20}
      - {series: 'resource_policy_pending_pods_by_fit{namespace="ml",fit="Full"}', values: 1x20}
      - {series: 'resource_policy_blocked_workloads{namespace="shop"}', values: 3x20}
      - {series: 'resource_policy_policy_stalled{policy="broken"}', values: 1x20}
      - {series: 'resource_policy_policy_stalled{policy="fine"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: PodsPendingForResources}
      - eval_time: 15m
        alertname: PodsPendingForResources
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, resource: cpu}
            exp_annotations:
              summary: 2 pod(s) in shop are pending for lack of cpu
              runbook: Run `resource-policy report -n shop`. It says whether to add nodes or shrink the pods.
      - eval_time: 5m
        alertname: PodCanNeverFit
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop}
            exp_annotations:
              summary: 1 pod(s) in shop are larger than every node that they could use
              runbook: Run `resource-policy report -n shop`. Shrink the pod or add a bigger node; more of the same nodes won't help.
      - {eval_time: 4m, alertname: WorkloadsBlocked}
      - eval_time: 5m
        alertname: WorkloadsBlocked
        exp_alerts:
          - exp_labels: {severity: critical, namespace: shop}
            exp_annotations:
              summary: A LimitRange or a policy is refusing the pods of 3 workload(s) in shop
              runbook: Run `resource-policy report -n shop`. Mend the container that it names, or loosen the policy.
      - eval_time: 5m
        alertname: ResourcePolicyStalled
        exp_alerts:
          - exp_labels: {severity: warning, policy: broken}
            exp_annotations:
              summary: ResourcePolicy broken is invalid and changes nothing
              runbook: Run `kubectl get respol broken -o wide`, and mend the field that it names.
      - {eval_time: 15m, alertname: ResourcePolicyOperatorDown}
      - {eval_time: 15m, alertname: ResourcePolicyOperatorStale}
  - name: quotas, kills, expiries and fights
    interval: 1m
    input_series:
      - {series: 'resource_policy_quota_blocked_workloads{namespace="shop"}', values: 1x20}
      - {series: 'resource_policy_oom_kills_total{namespace="shop",qos_class="Burstable"}', values: _x4 1 1 2 2 3x60}
      - {series: 'resource_policy_oom_kills_total{namespace="once",qos_class="Burstable"}', values: _x4 1x60}
      - {series: 'resource_policy_exemption_expiry_timestamp_seconds{policy="soon"}', values: 600000x20}
      - {series: 'resource_policy_exemption_expiry_timestamp_seconds{policy="later"}', values: 700000x20}
      - {series: 'resource_policy_contested_objects{kind="LimitRange"}', values: 4x20}
      - {series: 'resource_policy_contested_objects{kind="Pod"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: WorkloadsBlockedByQuota}
      - eval_time: 15m
        alertname: WorkloadsBlockedByQuota
        exp_alerts:
          - exp_labels: {severity: critical, namespace: shop}
            exp_annotations:
              summary: A ResourceQuota is refusing the pods of 1 workload(s) in shop
              runbook: Run `resource-policy report -n shop`. It says how much more quota is needed, and who takes the most.
      - {eval_time: 7m, alertname: ContainersOOMKilledRepeatedly}
      - eval_time: 10m
        alertname: ContainersOOMKilledRepeatedly
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop}
            exp_annotations:
              summary: Containers in shop keep being killed for lack of memory
              runbook: Run `resource-policy report -n shop` for the pods, and `explain` one for its limit.
      - {eval_time: 50m, alertname: ContainersOOMKilledRepeatedly}
      - eval_time: 10m
        alertname: ExemptionExpiresSoon
        exp_alerts:
          - exp_labels: {severity: warning, policy: soon}
            exp_annotations:
              summary: An exemption or a quota override of ResourcePolicy soon that workloads rely on ends within a week
              runbook: Run `resource-policy report -A` for the time, and `resource-policy plan --at` it for what will break.
      - eval_time: 5m
        alertname: ResourcePolicyContested
        exp_alerts:
          - exp_labels: {severity: warning, kind: LimitRange}
            exp_annotations:
              summary: Something keeps changing 4 LimitRange object(s) back
              runbook: Run `kubectl describe respol`. Its conflicts name the other field manager.
  - name: an operator goes stale and then disappears
    interval: 1m
    input_series:
      - {series: resource_policy_ready, values: 1 0x8 stale}
    alert_rule_test:
      - {eval_time: 5m, alertname: ResourcePolicyOperatorStale}
      - eval_time: 6m
        alertname: ResourcePolicyOperatorStale
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The resource-policy operator's view of the cluster is out of date
              runbook: Run `kubectl -n resource-policy-system logs deploy/resource-policy-operator`. Each failing watch logs its kind and cause.
      - {eval_time: 14m, alertname: ResourcePolicyOperatorDown}
      - eval_time: 15m
        alertname: ResourcePolicyOperatorDown
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: No resource-policy operator is being scraped, so its other alerts can't fire
              runbook: Run `kubectl -n resource-policy-system describe pods`, and check that Prometheus has the target.
  - name: the gate is lost, and then only the old operator of a rollout misses it
    interval: 1m
    input_series:
      - {series: 'resource_policy_budget_gate_up{pod="old"}', values: 1 0x12}
      - {series: 'resource_policy_budget_gate_up{pod="new"}', values: _x8 1x4}
    alert_rule_test:
      - {eval_time: 5m, alertname: BudgetGateUnreachable}
      - eval_time: 6m
        alertname: BudgetGateUnreachable
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The API server doesn't reach the gate of shared budgets, so a burst can overdraw them
              runbook: Run `kubectl describe respol`. The warning budget-gate-unreachable gives the cause.
      - {eval_time: 10m, alertname: BudgetGateUnreachable}
  - name: devices, other causes, risks, full quotas and evictions
    interval: 1m
    input_series:
      - {series: 'resource_policy_pending_pods{namespace="ml",resource="nvidia.com/gpu"}', values: 2x70}
      - {series: 'resource_policy_pending_pods{namespace="shop",resource="cpu"}', values: 1x70}
      - {series: 'resource_policy_unschedulable_pods{namespace="ml",cause="insufficient"}', values: 2x70}
      - {series: 'resource_policy_unschedulable_pods{namespace="own",exported_namespace="shop",cause="other"}', values: 1x70}
      - {series: 'resource_policy_at_risk_workloads{namespace="shop"}', values: 3x70}
      - {series: 'resource_policy_quota_at_risk_workloads{namespace="ml"}', values: 1x70}
      - {series: 'resource_policy_quota_used_ratio{namespace="shop",quota="team",resource="pods"}', values: 0.95x70}
      - {series: 'resource_policy_quota_used_ratio{namespace="ml",quota="team",resource="pods"}', values: 0.9x70}
      - {series: 'resource_policy_budget_used{policy="p",group="ml",resource="pods"}', values: 19x70}
      - {series: 'resource_policy_budget_hard{policy="p",group="ml",resource="pods"}', values: 20x70}
      - {series: 'resource_policy_budget_used{policy="p",group="shut",resource="pods"}', values: 1x70}
      - {series: 'resource_policy_budget_hard{policy="p",group="shut",resource="pods"}', values: 0x70}
      - {series: 'resource_policy_evictions_total{namespace="shop",resource="memory"}', values: _x5 1x65}
    alert_rule_test:
      - {eval_time: 14m, alertname: PodsPendingForOtherResources}
      - eval_time: 15m
        alertname: PodsPendingForOtherResources
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ml, resource: nvidia.com/gpu}
            exp_annotations:
              summary: 2 pod(s) in ml are pending for lack of nvidia.com/gpu
              runbook: Run `resource-policy report -n ml`. It says which nodes or devices are missing.
      - {eval_time: 14m, alertname: PodsUnschedulable}
      - eval_time: 15m
        alertname: PodsUnschedulable
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop}
            exp_annotations:
              summary: 1 pod(s) in shop are unschedulable, and not for lack of a resource
              runbook: Run `resource-policy report -n shop`. It names the taint or the selector, or quotes the scheduler.
      - {eval_time: 59m, alertname: WorkloadsAtRisk}
      - eval_time: 60m
        alertname: WorkloadsAtRisk
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop}
            exp_annotations:
              summary: A LimitRange or a policy will refuse the next pod of 3 workload(s) in shop
              runbook: Run `resource-policy report -n shop`. Mend them before the next deploy or drain.
      - {eval_time: 59m, alertname: WorkloadsAtRiskFromQuota}
      - eval_time: 60m
        alertname: WorkloadsAtRiskFromQuota
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ml}
            exp_annotations:
              summary: A quota will stop the next pod or rollout of 1 workload(s) in ml
              runbook: Run `resource-policy report -n ml`. It says how much more quota is needed.
      - {eval_time: 14m, alertname: QuotaAlmostFull}
      - eval_time: 15m
        alertname: QuotaAlmostFull
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, quota: team, resource: pods}
            exp_annotations:
              summary: ResourceQuota team in shop has 95% of its pods in use
              runbook: Run `resource-policy explain namespace/shop` for what is left.
      - {eval_time: 14m, alertname: BudgetAlmostFull}
      - eval_time: 15m
        alertname: BudgetAlmostFull
        exp_alerts:
          - exp_labels: {severity: warning, policy: p, group: ml, resource: pods}
            exp_annotations:
              summary: The budget of ml has 95% of its pods in use
              runbook: Run `resource-policy explain namespace/NAME` for one of its namespaces. It shows what each takes.
      - {eval_time: 4m, alertname: PodsEvicted}
      - eval_time: 6m
        alertname: PodsEvicted
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, resource: memory}
            exp_annotations:
              summary: Pods in shop were evicted for memory
              runbook: Run `resource-policy report -n shop`. It names the limit or the request, and where that came from.
      - {eval_time: 40m, alertname: PodsEvicted}
