apiVersion: v1
kind: ServiceAccount
metadata:
  name: resource-policy-operator
  namespace: resource-policy-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: resource-policy-operator
rules:
  - apiGroups: [resourcepolicy.dev]
    resources: [resourcepolicies, appliedresourcepolicies]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [namespaces, nodes, pods, limitranges, resourcequotas, replicationcontrollers, events]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets, daemonsets]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims]
    verbs: [get]
  - apiGroups: [resourcepolicy.dev]
    resources: [resourcepolicies/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [""]
    resources: [limitranges]
    resourceNames: [resource-policy]
    verbs: [patch, delete]
  - apiGroups: [""]
    resources: [resourcequotas]
    resourceNames: [resource-policy, resource-policy-stand-in]
    verbs: [patch, delete]
  - apiGroups: [resourcepolicy.dev]
    resources: [appliedresourcepolicies]
    resourceNames: [resource-policy]
    verbs: [patch, delete]
  # RBAC can't narrow the rest. admission/operator-guard.yaml does.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [resource-policy-budgets]
    verbs: [get, patch]
  - apiGroups: [""]
    resources: [resourcequotas/status]
    resourceNames: [resource-policy]
    verbs: [patch]
  - apiGroups: [""]
    resources: [limitranges, resourcequotas]
    verbs: [create]
  - apiGroups: [resourcepolicy.dev]
    resources: [appliedresourcepolicies]
    verbs: [create]
  - apiGroups: [""]
    resources: [pods, pods/status]
    verbs: [patch]
---
# Whoever has view, edit or admin in a namespace can read what applies there.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: resource-policy-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [resourcepolicy.dev]
    resources: [appliedresourcepolicies]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: resource-policy-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: resource-policy-operator
subjects:
  - kind: ServiceAccount
    name: resource-policy-operator
    namespace: resource-policy-system
