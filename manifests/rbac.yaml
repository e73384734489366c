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
    resources: [resourcepolicies]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [namespaces, nodes, pods, limitranges, replicationcontrollers]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets, daemonsets]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [list, watch]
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
  # RBAC can't narrow these two. admission/operator-guard.yaml does.
  - apiGroups: [""]
    resources: [limitranges]
    verbs: [create]
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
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
