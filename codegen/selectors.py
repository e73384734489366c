"""Label selectors and exemptions in CEL. It mirrors api/selector.py and core/policy/demand.py."""


def selects(selector: str, labels: str) -> str:
    return f"""(!has({selector}.matchLabels) || {selector}.matchLabels.all(k,
                k in {labels} && {labels}[k] == {selector}.matchLabels[k]))
            && (!has({selector}.matchExpressions) || {selector}.matchExpressions.all(t,
                (t.key in {labels}
                  && (t.operator in ['Exists', 'DoesNotExist'] || {labels}[t.key] in t.values))
                == (t.operator in ['In', 'Exists'])))"""


def binds(demand: str) -> str:
    """Whether a minimum or a rule applies to the pod, at `variables.now`."""
    return f"""(!has({demand}.podSelector) ||
              {selects(f"{demand}.podSelector", "variables.labels")})
            && !(has({demand}.exemptions) && {demand}.exemptions.exists(e,
              (size(e.?namespaces.orValue(dyn([]))) == 0 || request.namespace in e.namespaces)
              && (!has(e.expires) || variables.now < timestamp(e.expires))
              && (!has(e.podSelector) || {selects("e.podSelector", "variables.labels")})))"""
