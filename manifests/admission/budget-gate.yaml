# Generated from codegen/gate.py by `make generate`.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: resource-policy-budgets
webhooks:
- name: budgets.resourcepolicy.dev
  admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: resource-policy-budgets
      namespace: resource-policy-system
  rules:
  - apiGroups:
    - ''
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - resourcequotas/status
    scope: '*'
  objectSelector:
    matchLabels:
      resourcepolicy.dev/shared-budget: 'true'
  matchConditions:
  - name: charges-and-dry-runs
    expression: |-
      request.userInfo.username == 'system:apiserver'
      || has(request.dryRun) && request.dryRun
  failurePolicy: Ignore
  sideEffects: NoneOnDryRun
  timeoutSeconds: 2
