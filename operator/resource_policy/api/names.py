"""Names that users, manifests and dashboards depend on."""

from typing import NamedTuple

GROUP = "resourcepolicy.dev"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"
KIND = "ResourcePolicy"
PLURAL = "resourcepolicies"
SHORT_NAME = "respol"

OPERATOR = "resource-policy-operator"
OPERATOR_NAMESPACE = "resource-policy-system"
PROTECTED_NAMESPACES = ("kube-node-lease", "kube-public", "kube-system", OPERATOR_NAMESPACE)

OWNED = "resource-policy"
"""The name of each object that a policy keeps in a namespace."""
LIMIT_RANGE = QUOTA = APPLIED = OWNED
GKE_QUOTA = "gke-resource-quotas"
"""GKE keeps it in every namespace, and nobody can change it."""
STAND_IN = f"{OWNED}-stand-in"
"""The quota that holds a namespace while ours is made anew with other scopes."""
MANAGED_BY_LABEL = "app.kubernetes.io/managed-by"
NAMESPACE_NAME_LABEL = "kubernetes.io/metadata.name"
VIOLATION_LABEL = f"{GROUP}/qos-violation"
REASON_ANNOTATION = f"{GROUP}/qos-reason"
POLICIES_ANNOTATION = f"{GROUP}/qos-policies"
ADMISSION_LABEL = f"{GROUP}/admission"
BUDGET_LABEL = f"{GROUP}/shared-budget"
"""On each quota of a shared budget, with the value "true". The gate sees no other."""
TERMS_ANNOTATION = f"{GROUP}/budget-terms"
"""On each such quota, so that its budget still holds while its policy can't be read."""
BUDGET_ANNOTATION = f"{GROUP}/budget"
CLAIM_ANNOTATION = f"{GROUP}/budget-claim"
"""Stored quotas can have these two, which mean nothing any more and are removed."""
MEMBER_MAX = f"{OWNED} (max)"
"""What findings and tables call a namespace's own `max` within a shared budget."""
APPLIED_KIND = "AppliedResourcePolicy"
APPLIED_PLURAL = "appliedresourcepolicies"


class FlagKeys(NamedTuple):
    label: str
    reason: str
    policies: str
    event: str


QOS_FLAG = FlagKeys(VIOLATION_LABEL, REASON_ANNOTATION, POLICIES_ANNOTATION, "QoSBelowMinimum")
RULE_FLAG = FlagKeys(
    f"{GROUP}/rule-violation", f"{GROUP}/rule-reason", f"{GROUP}/rule-policies", "RuleViolated"
)
FLAGS = (QOS_FLAG, RULE_FLAG)

DENY_ADMISSION_POLICY = "resource-policy-qos-deny"
GUARD_ADMISSION_POLICY = f"{OPERATOR}-guard"
GATE = "resource-policy-budgets"
"""The ValidatingWebhookConfiguration, and its Service."""
GATE_WEBHOOK = f"budgets.{GROUP}"
METRIC_PREFIX = "resource_policy_"
