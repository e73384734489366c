"""The guard, which narrows what the operator's ServiceAccount may write to what it does write.

The right to patch a pod is also the right to swap its image, and RBAC can't narrow it.
"""

from codegen.admission_policy import Manifest, cel, policy_and_binding, rule, variables
from resource_policy.api import names

IDENTITY = f"system:serviceaccount:{names.OPERATOR_NAMESPACE}:{names.OPERATOR}"
_GATES = "validatingwebhookconfigurations"


def _alike(path: str, free: list[str]) -> str:
    """Whether a part of the webhook is as it was, but for these fields."""
    old, new = (f"dyn({side}).webhooks[0]{path}" for side in ("oldObject", "object"))
    return f"""[{old}, {new}].all(side,
              side.all(k, k in {free}
                || {old}[?k] == {new}[?k]))"""


def guard() -> list[Manifest]:
    own = {
        "labels": [keys.label for keys in names.FLAGS],
        "annotations": [key for keys in names.FLAGS for key in (keys.reason, keys.policies)],
    }
    checks = {
        "the operator may not change a pod's spec or status": """
            !variables.isPod || dyn(object).spec == dyn(oldObject).spec
            && (request.?subResource.orValue('') == ''
              || dyn(object).?status == dyn(oldObject).?status)
        """,
        "the operator may change only the certificate and the path of its webhook": f"""
            !variables.isGate
            || [dyn(object), dyn(oldObject)].all(c, has(c.webhooks) && size(c.webhooks) == 1)
            && ['labels', 'annotations', 'finalizers', 'ownerReferences'].all(f,
              variables.before[?f] == variables.after[?f])
            && {_alike("", ["clientConfig"])}
            && {_alike(".clientConfig", ["caBundle", "service"])}
            && {_alike(".clientConfig.service", ["path"])}
        """,
        "the operator may only try a write to a quota's status, in a dry run": """
            variables.isPod || request.?subResource.orValue('') == ''
            || has(request.dryRun) && request.dryRun
        """,
        "the operator may change only its own labels and annotations on a pod": """
            !variables.isPod
            || ['finalizers', 'ownerReferences', 'generateName'].all(f,
              variables.before[?f] == variables.after[?f])
            && ['labels', 'annotations'].all(f,
              [variables.before, variables.after].all(side, side[?f].orValue(dyn({})).all(k,
                variables.before[?f][?k] == variables.after[?f][?k] || k in variables.own[f])))
        """,
        f"the operator may write only objects named {names.OWNED}, and a quota's stand-in": f"""
            !variables.isOwned || variables.name == '{names.OWNED}'
            || variables.name == '{names.STAND_IN}' && request.resource.resource == 'resourcequotas'
        """,
        "the operator may not change a LimitRange or a quota that is not its own": f"""
            !variables.isOwned || oldObject == null
            || request.resource.group == '{names.GROUP}'
            || variables.before.?labels[?'{names.MANAGED_BY_LABEL}'].orValue('')
              == '{names.OPERATOR}'
            || variables.before.?ownerReferences.orValue(dyn([])).exists(o,
              o.kind == '{names.KIND}' && o.apiVersion.startsWith('{names.GROUP}/'))
        """,
        "the operator may not set limits in a protected namespace": f"""
            !variables.isOwned || object == null || !(request.namespace in
              {list(names.PROTECTED_NAMESPACES)})
        """,
    }
    every = ["CREATE", "UPDATE", "DELETE"]
    spec = {
        "failurePolicy": "Fail",
        "matchConstraints": {
            "resourceRules": [
                rule("", ["UPDATE"], ["pods", "pods/status"]),
                rule("", every, ["limitranges", "resourcequotas"]),
                rule("", ["UPDATE"], ["resourcequotas/status"]),
                rule("admissionregistration.k8s.io", ["UPDATE"], [_GATES]),
                rule(names.GROUP, every, [names.APPLIED_PLURAL], names.VERSION),
            ]
        },
        "matchConditions": [
            {"name": "is-the-operator", "expression": f"request.userInfo.username\n== '{IDENTITY}'"}
        ],
        "variables": variables(
            isPod="request.resource.resource == 'pods'",
            isGate=f"request.resource.resource == '{_GATES}'",
            isOwned="!variables.isPod && !variables.isGate",
            before="dyn(oldObject).metadata",
            after="dyn(object).metadata",
            name="(object == null ? variables.before : variables.after).name",
            own=str(own),
        ),
        "validations": [
            {"message": message, "reason": "Forbidden", "expression": cel(test)}
            for message, test in checks.items()
        ],
    }
    return policy_and_binding(names.GUARD_ADMISSION_POLICY, spec, {"validationActions": ["Deny"]})
