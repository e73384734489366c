"""The webhook configuration of the budget gate.

The operator fills in `caBundle` and `path`. They are left out here, so that applying this again,
or a GitOps sync, keeps them.
"""

from codegen.admission_policy import Manifest, cel, rule
from resource_policy.api import names
from resource_policy.kube.decode.reviews import API_SERVER


def gate() -> list[Manifest]:
    service = {"name": names.GATE, "namespace": names.OPERATOR_NAMESPACE}
    # Only the operator's dry runs prove that the server reaches it, and they change nothing.
    charges = f"""
        request.userInfo.username == '{API_SERVER}'
        || has(request.dryRun) && request.dryRun
    """
    webhook = {
        "name": names.GATE_WEBHOOK,
        "admissionReviewVersions": ["v1"],
        "clientConfig": {"service": service},
        "rules": [rule("", ["UPDATE"], ["resourcequotas/status"])],
        "objectSelector": {"matchLabels": {names.BUDGET_LABEL: "true"}},
        "matchConditions": [{"name": "charges-and-dry-runs", "expression": cel(charges)}],
        "failurePolicy": "Ignore",
        "sideEffects": "NoneOnDryRun",
        "timeoutSeconds": 2,
    }
    return [
        {
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": "ValidatingWebhookConfiguration",
            "metadata": {"name": names.GATE},
            "webhooks": [webhook],
        },
    ]
