"""Names that users, manifests and dashboards depend on."""

GROUP = "resourcepolicy.dev"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"
KIND = "ResourcePolicy"
PLURAL = "resourcepolicies"
SHORT_NAME = "respol"

OPERATOR = "resource-policy-operator"
OPERATOR_NAMESPACE = "resource-policy-system"
PROTECTED_NAMESPACES = ("kube-node-lease", "kube-public", "kube-system", OPERATOR_NAMESPACE)

LIMIT_RANGE = "resource-policy"
MANAGED_BY_LABEL = "app.kubernetes.io/managed-by"
NAMESPACE_NAME_LABEL = "kubernetes.io/metadata.name"
VIOLATION_LABEL = f"{GROUP}/qos-violation"
REASON_ANNOTATION = f"{GROUP}/qos-reason"
POLICIES_ANNOTATION = f"{GROUP}/qos-policies"

DENY_ADMISSION_POLICY = "resource-policy-qos-deny"
METRIC_PREFIX = "resource_policy_"
