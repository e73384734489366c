"""`qos.action: Warn` and `Deny` in CEL. It mirrors core/qos.py and core/selection.py."""

from codegen.admission_policy import Manifest, cel, policy_and_binding, variables
from resource_policy.api import names

# Pod-level resources replace the containers. `dyn`, as 1.30 has no such field.
_PARTS = (
    "(has(dyn(object.spec).resources) ? [dyn(object.spec)]"
    " : dyn(object.spec).?initContainers.orValue(dyn([])) + dyn(object.spec).containers)"
)
_REQUEST = "c.?resources.?requests[?r].orValue('0')"
_LIMIT = "c.?resources.?limits[?r].orValue('0')"


def _is_set(value: str) -> str:
    return f"[{value}].all(q, q != '0' && quantity(q).isGreaterThan(quantity('0')))"


_EQUAL = f"""[[{_REQUEST}, {_LIMIT}]].all(p,
                p[1] != '0' && quantity(p[1]).isGreaterThan(quantity('0'))
                && (p[0] == p[1] || quantity(p[0]).compareTo(quantity(p[1])) == 0))"""
_ANYTHING_SET = f"""{_PARTS}
              .exists(c, ['cpu', 'memory'].exists(r,
                {_is_set(_REQUEST)}
                || {_is_set(_LIMIT)}))"""


def _selects(selector: str, labels: str) -> str:
    return f"""{selector}.?matchLabels.orValue(dyn({{}})).all(k,
                k in {labels} && {labels}[k] == {selector}.matchLabels[k])
            && {selector}.?matchExpressions.orValue(dyn([])).all(t,
                (t.key in {labels}
                  && (t.operator in ['Exists', 'DoesNotExist'] || {labels}[t.key] in t.values))
                == (t.operator in ['In', 'Exists']))"""


def qos_enforcement(action: str) -> list[Manifest]:
    # A match condition costs a quarter of a validation, so a pod that complies stops here.
    # The namespace's labels are not visible until the validation.
    below = f"""
        params.spec.?qos.?action.orValue('') == '{action}' && (
          params.spec.qos.minimum == 'Guaranteed'
            ? !{_PARTS}
              .all(c, ['cpu', 'memory'].all(r,
                {_EQUAL}))
            : params.spec.qos.minimum == 'Burstable' && !{_ANYTHING_SET})
    """
    spec = {
        # A mistake here, or a missing CRD, must never stop a cluster's pods.
        "failurePolicy": "Ignore",
        "paramKind": {"apiVersion": names.API_VERSION, "kind": names.KIND},
        "matchConstraints": {
            "namespaceSelector": {
                "matchExpressions": [
                    {
                        "key": names.NAMESPACE_NAME_LABEL,
                        "operator": "NotIn",
                        "values": list(names.PROTECTED_NAMESPACES),
                    }
                ]
            },
            # Matching UPDATE would block labelling and the removal of finalizers.
            "resourceRules": [
                {
                    "apiGroups": [""],
                    "apiVersions": ["v1"],
                    "operations": ["CREATE"],
                    "resources": ["pods"],
                }
            ],
        },
        "matchConditions": [{"name": "below-the-minimum", "expression": cel(below)}],
        "variables": _variables(),
        "validations": [
            {
                "expression": "!variables.applies",
                "reason": "Forbidden",
                "message": "the pod's QoS class is below the minimum of a ResourcePolicy",
                "messageExpression": cel("""
                    !variables.applies ? '' :
                    'Pod is ' + variables.found + '; policy "' + params.metadata.name
                    + '" requires ' + params.spec.qos.minimum + ': ' + variables.title + ': '
                    + variables.fix
                    + (params.spec.qos.minimum == 'Guaranteed' && size(variables.offenders) > 1
                      ? ' (and ' + string(size(variables.offenders) - 1) + ' more)' : '')
                """),
            }
        ],
    }
    binding = {
        "validationActions": [action],
        "paramRef": {"selector": {}, "parameterNotFoundAction": "Allow"},
    }
    return policy_and_binding(f"resource-policy-qos-{action.lower()}", spec, binding)


def _variables() -> list[Manifest]:
    return variables(
        namespaceLabels="dyn(namespaceObject.metadata).?labels.orValue(dyn({}))",
        podLabels="dyn(object.metadata).?labels.orValue(dyn({}))",
        # CEL has no clock, but on a create the server sets creationTimestamp itself.
        applies=f"""
            !has(params.metadata.deletionTimestamp)
            && {_selects("params.spec.namespaceSelector", "variables.namespaceLabels")}
            && !params.spec.qos.?exemptions.orValue(dyn([])).exists(e,
              (size(e.?namespaces.orValue(dyn([]))) == 0 || request.namespace in e.namespaces)
              && (!has(e.expires)
                || timestamp(dyn(object.metadata).creationTimestamp) < timestamp(e.expires))
              && (!has(e.podSelector) || {_selects("e.podSelector", "variables.podLabels")}))
        """,
        found=f"""
            {_ANYTHING_SET}
            ? 'Burstable' : 'BestEffort'
        """,
        offenders=f"""
            params.spec.qos.minimum == 'Burstable' && !has(dyn(object.spec).resources)
            ? dyn(object.spec).containers
            : {_PARTS}
              .filter(c, !['cpu', 'memory'].all(r,
                {_EQUAL}))
        """,
        title="""
            [variables.offenders[0]].map(c, !has(c.name) ? 'pod-level resources'
              : (!dyn(object.spec).?initContainers.orValue(dyn([])).exists(i, i.name == c.name)
                ? 'container' : c.?restartPolicy.orValue('') == 'Always'
                ? 'sidecar' : 'init container') + ' "' + c.name + '"')[0]
        """,
        fix=f"""
            [variables.offenders[0]].map(c, !has(c.name) && size(c.resources) == 0
              ? "spec.resources is empty, which hides the containers' resources; remove it"
              : params.spec.qos.minimum == 'Burstable'
              ? 'no cpu or memory request above 0; set one'
              : ['cpu', 'memory'].filter(r, !{_EQUAL})
                .map(r, {_is_set(_LIMIT)}
                  ? r + ' request ' + {_REQUEST}
                    + ' differs from limit ' + c.resources.limits[r]
                    + '; set both to ' + c.resources.limits[r]
                  : 'no ' + r + ' limit; set one, equal to the request').join('; '))[0]
        """,
    )
