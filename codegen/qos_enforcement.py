"""`Warn` and `Deny` on pods, for a policy's minimum and its rules."""

from codegen.admission_policy import (
    Manifest,
    cel,
    outside_protected_namespaces,
    policy_and_binding,
    rule,
    variables,
)
from codegen.pod_checks import Checks, parts, pod_part
from codegen.selectors import binds, selects
from resource_policy.api import names
from resource_policy.api.rules import MAX_CONTAINERS, MAX_RULES

_RULES_A_VARIABLE = 2
"""One expression may spend only a tenth of the budget of the whole check."""
_RULES_WORDED = 3
_SPEC, _OLD_SPEC = "dyn(object.spec)", "dyn(oldObject.spec)"
_COUNT = f"size({_SPEC}.containers) + size({_SPEC}.?initContainers.orValue(dyn([])))"
_NEW, _EITHER = Checks(pod="variables.pod"), Checks(pod="w.pod")


def qos_enforcement(action: str) -> list[Manifest]:
    spec = {
        # A mistake here, or a missing CRD, must never stop a cluster's pods.
        "failurePolicy": "Ignore",
        "paramKind": {"apiVersion": names.API_VERSION, "kind": names.KIND},
        "matchConstraints": {
            "namespaceSelector": outside_protected_namespaces(),
            # Matching every UPDATE would block labelling and the removal of finalizers.
            "resourceRules": [
                rule("", ["CREATE"], ["pods"]),
                rule("", ["UPDATE"], ["pods/resize"]),
            ],
        },
        "matchConditions": [{"name": "may-violate", "expression": cel(_may_violate(action))}],
        "variables": _variables(action),
        "validations": [
            {
                "expression": "!variables.selected || !variables.violates",
                "reason": "Forbidden",
                "message": "the pod is below the minimum, or breaks a rule, of a ResourcePolicy",
                "messageExpression": (
                    "variables.selected && variables.violates ? variables.words : ''"
                ),
            }
        ],
    }
    skipped = {"key": names.ADMISSION_LABEL, "operator": "NotIn", "values": ["none"]}
    binding = {
        "validationActions": [action],
        "paramRef": {
            "selector": {"matchExpressions": [skipped]},
            "parameterNotFoundAction": "Allow",
        },
    }
    return policy_and_binding(f"resource-policy-qos-{action.lower()}", spec, binding)


def _may_violate(action: str) -> str:
    """A cheap first stage that parses nothing. It can't see the namespace's labels.

    Anyone can write a mirror pod's annotation, but only a node can ask as a node.
    """
    return f"""
        (has(params.spec.rules) && params.spec.rules.exists(r, r.action == '{action}')
          || has(params.spec.qos) && params.spec.qos.action == '{action}' && oldObject == null
          && params.spec.qos.minimum != 'BestEffort'
          && (has({_SPEC}.resources) || has({_SPEC}.initContainers)
            || size({_SPEC}.containers) > {MAX_CONTAINERS}
            || !{_SPEC}.containers.all(c, has(c.resources.requests)
              && c.resources.requests[?'memory'].orValue('0') != '0'
              && (params.spec.qos.minimum == 'Burstable'
                || c.resources.?limits.orValue(dyn({{}})) == c.resources.requests
                && c.resources.requests[?'cpu'].orValue('0') != '0'))))
        && !(request.userInfo.username.startsWith('system:node:')
          && 'system:nodes' in request.userInfo.groups
          && 'kubernetes.io/config.mirror' in dyn(object.metadata).?annotations.orValue(dyn({{}})))
    """


def _version(found: str, pod: str, broken: str) -> str:
    return f"dyn({{'parts': dyn({found}), 'pod': dyn({pod}), 'broken': dyn({broken})}})"


def _variables(action: str) -> list[Manifest]:
    starts = range(0, MAX_RULES, _RULES_A_VARIABLE)
    groups = {
        f"broken{start}": f"""
            {list(range(start, start + _RULES_A_VARIABLE))}.filter(i, i < size(variables.rules))
            .map(i, variables.rules[i]).filter(r, variables.versions.all(w,
              w.broken == {_EITHER.breaks("w.parts")}))
        """
        for start in starts
    }
    return variables(
        # A later release's field, which isn't read here, might have let the pod pass.
        selected=f"""
            {selects("params.spec.namespaceSelector", "dyn(namespaceObject.metadata).labels")}
            && !has(params.metadata.deletionTimestamp)
            && !dyn(params).?status.?conditions.orValue(dyn([])).exists(c, c.type == 'Stalled'
              && c.?observedGeneration.orValue(0) == dyn(params.metadata).generation
              && c.message.split('; ').exists(m, m.endsWith(': unknown field')
                && !m.startsWith('spec.quota.') && !m.startsWith('spec.limits[')))
        """,
        labels="dyn(object.metadata).?labels.orValue(dyn({}))",
        # CEL has no clock. But the server sets a new pod's creationTimestamp itself, and stamps a
        # resize in managedFields.
        now="""
            ([timestamp(dyn(object.metadata).creationTimestamp)] + (oldObject == null ? []
              : dyn(object.metadata).?managedFields.orValue(dyn([])).filter(m, has(m.time))
                .map(m, timestamp(m.time)))).max()
        """,
        minimum=f"""
            oldObject == null && params.spec.?qos.?action.orValue('') == '{action}'
            && params.spec.qos.minimum != 'BestEffort' && {binds("params.spec.qos")}
        """,
        rules=f"""
            params.spec.?rules.orValue(dyn([])).filter(r, r.action == '{action}' && {binds("r")})
        """,
        tooLarge=f"{_COUNT} > {MAX_CONTAINERS}",
        pod=pod_part(_SPEC),
        oldPod=pod_part(_OLD_SPEC),
        containers=parts(_SPEC),
        parts=f"variables.containers + (has({_SPEC}.resources) ? [variables.pod] : [])",
        oldParts=f"{parts(_OLD_SPEC)} + [variables.oldPod]",
        # A resize is refused only if the pod met the rule before. One expression judges both, as
        # each API server compiles all of this before its first write.
        versions=f"""
            [{_version("variables.parts", "variables.pod", "true")}] + (oldObject == null ? []
              : [{_version("variables.oldParts", "variables.oldPod", "false")}])
        """,
        # From 1.37 an empty spec.resources leaves the class to the containers, as the status shows.
        deciding=f"""
            has({_SPEC}.resources) && (size({_SPEC}.resources) > 0
              || dyn(object).?status.?qosClass.orValue('BestEffort') == 'BestEffort')
            ? [variables.pod] : variables.containers
        """,
        uneven=_NEW.uneven("variables.deciding"),
        below=f"""
            variables.minimum && (params.spec.qos.minimum == 'Guaranteed'
              ? size(variables.uneven) > 0 : !{_NEW.any_set("variables.deciding")})
        """,
        **groups,
        broken="\n+ ".join(
            f"(size(variables.rules) > {n} ? variables.broken{n} : [])" for n in starts
        ),
        violates="""
            variables.tooLarge ? variables.minimum || size(variables.rules) > 0
            : variables.below || has(params.spec.rules) && size(variables.broken) > 0
        """,
        qosWords=_NEW.qos_words(
            "params.spec.qos.minimum",
            "params.metadata.name",
            "variables.deciding",
            "variables.uneven",
        ),
        ruleWords=f"""
            {list(range(_RULES_WORDED))}.filter(i, i < size(variables.broken))
            .map(i, variables.broken[i]).map(r,
              {_NEW.rule_words("variables.parts", "params.metadata.name")})
            + (size(variables.broken) > {_RULES_WORDED}
              ? ['breaks ' + string(size(variables.broken) - {_RULES_WORDED}) + ' more'] : [])
        """,
        words=f"""
            variables.tooLarge
            ? 'Pod has ' + string({_COUNT}) + ' containers, and policy "' + params.metadata.name
              + '" can check at most {MAX_CONTAINERS}; split the pod'
            : 'Pod ' + ((variables.below ? [variables.qosWords] : [])
              + (has(params.spec.rules) ? variables.ruleWords : [])).join('. It ')
        """,
    )
