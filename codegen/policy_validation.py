"""Refusing a bad ResourcePolicy at `kubectl apply`, in CEL. It mirrors api/limits.py.

The CRD's schema checks what it can. Quantities are untyped there, so that `cpu: 0.5` is
accepted, and a CRD's own rules can't see untyped values.

Each variable is the text of all faults of one sort, so "" means that there is none.
"""

from itertools import combinations

from codegen.admission_policy import Manifest, cel, policy_and_binding, rule, variables
from codegen.rule_validation import (
    EXTENDED,
    form_checks,
    is_qualified,
    is_readable,
    not_a_quantity,
    rule_variables,
    sign_checks,
    size_checks,
    value_checks,
)
from codegen.unknown_fields import unknown_field_checks
from resource_policy.api import names, resource_names
from resource_policy.api.limits import ASCENDING, FIELDS
from resource_policy.api.policy import SKIPPED_BUT_ENFORCING


def _each_item(body: str) -> str:
    """In `body`, `i` is the item and `at` is its path."""
    return f"""
        [0, 1, 2].filter(k, k < size(variables.items)).map(k,
          [variables.items[k]].map(i, ['spec.limits[' + string(k) + ']'].map(at,
            {body}
          )[0])[0]).join('')
    """


def _each_name(field: str, body: str) -> str:
    """In `body`, `n` is the resource."""
    return f"""i[?{field}].orValue(dyn({{}})).map(n,
              {body}).join('')"""


def _each_value(body: str) -> str:
    """In `body`, `f` is the field."""
    return _each_item(f"{list(FIELDS)}.map(f, {_each_name('f', body)}).join('')")


def _fault(condition: str, field: str, cause: str) -> str:
    return f"""({condition}
              ? at + '.' + {field} + '.' + n + ': ' + {cause} + '; ' : '')"""


def _text(field: str) -> str:
    return f"string(i[{field}][n]).trim()"


def _has(field: str) -> str:
    return f"i[?{field}][?n].hasValue()"


def _milli(field: str) -> str:
    """Thousandths as a float, rounded up as the server does. Large values need no rounding."""
    return f"""[quantity({_text(field)}).asApproximateFloat()].map(x,
                x < 1e6 ? double((int(x * 1e9 + 0.5) + 999999) / 1000000) : x * 1e3)[0]"""


def _greater(low: str, high: str) -> str:
    return f"""(quantity({_text(low)}).isGreaterThan(quantity({_text(high)}))
              && {_milli(low)}
              > (quantity({_text(high)}).isGreaterThan(quantity('1e6')) ? 0.0
              : {_milli(high)}))"""


def _label_keys(selector: str, path: str) -> str:
    return f"""({selector}.?matchLabels.orValue(dyn({{}})).map(k, k)
            + {selector}.?matchExpressions.orValue(dyn([])).map(t, t.key))
          .filter(k, !{is_qualified("k")})
          .map(k, '{path}: "' + k + '" is not a label key, such as tier or example.com/tier; ')
          .join('')"""


_PAGES = f"n.startsWith('{resource_names.HUGEPAGES}')"
_RATIO, _REQUEST = "'maxLimitRequestRatio'", "'defaultRequest'"


def _checks() -> dict[str, str]:
    readable = is_readable("i[f][n]")
    negative = f"quantity({_text('f')}).isLessThan(quantity('0'))"
    known = f"""({is_qualified("n")}
              && (n.contains('/') ? !({EXTENDED} && n.startsWith('requests.'))
                : {_PAGES} || n in (i.type == 'PersistentVolumeClaim'
                  ? {list(resource_names.CLAIM_RESOURCES)}
                  : {list(resource_names.CONTAINER_RESOURCES)})))"""
    descending = _fault(
        f"{_has('p[1]')} && {_greater('p[0]', 'p[1]')}",
        "p[0]",
        f"{_text('p[0]')} + ' is greater than ' + p[1] + ' ' + {_text('p[1]')}",
    )
    too_wide = f"""{_has("'min'")} && {_has("'max'")} && {_milli(_RATIO)} / 1e3
              > {_milli("'max'")}
              / {_milli("'min'")}"""
    uneven = f"""({EXTENDED} || {_PAGES})
              && (i.type == 'Container' ? ['default', 'max'] : ['default'])
              .exists(f, {_has("f")} && (f == 'default' || !{_has("'default'")})
              && {_greater("f", _REQUEST)})"""
    pairs = [list(pair) for pair in combinations(ASCENDING, 2)]
    return {
        "unreadable": _each_value(
            _fault(
                f"!{readable}",
                "f",
                not_a_quantity("i[f][n]"),
            )
        ),
        "negative": _each_value(_fault(negative, "f", f"{_text('f')} + ' is negative'")),
        "names": _each_value(
            _fault(
                f"!{known}",
                "f",
                """'not a resource of a ' + i.type
                + ' (use a standard name such as cpu, or one with a domain)'""",
            )
        ),
        "types": _each_item("""([0, 1].exists(j, j < k && variables.items[j].type == i.type)
              ? at + '.type: ' + i.type + ' is listed twice, so merge the two items; ' : '')
            + (i.type == 'Pod' && ['default', 'defaultRequest'].exists(f, f in i && size(i[f]) > 0)
              ? at + ': type Pod takes no defaults, so set them on type Container; ' : '')
            + (i.type == 'PersistentVolumeClaim'
              && !['min', 'max'].exists(f, f in i && 'storage' in i[f])
              ? at + ': type PersistentVolumeClaim needs min.storage or max.storage; ' : '')"""),
        "order": _each_item(f"{pairs}.map(p, {_each_name('p[0]', descending)}).join('')"),
        "ratios": _each_item(
            _each_name(
                _RATIO,
                _fault(f"{_milli(_RATIO)} < 1e3", _RATIO, f"{_text(_RATIO)} + ' is less than 1'")
                + " + "
                + _fault(too_wide, _RATIO, f"{_text(_RATIO)} + ' is greater than max/min'"),
            )
        ),
        "overcommit": _each_item(
            _each_name(
                _REQUEST,
                _fault(uneven, _REQUEST, "'must equal the default limit, as it is exclusive'"),
            )
        ),
        # On Kubernetes 1.30, indexOf fails on an empty string.
        "namespaceKeys": f"""
        {_label_keys("variables.spec.namespaceSelector", "spec.namespaceSelector")}
        + (variables.spec.?quota.?sharedBy.orValue('-').indexOf('/') > {resource_names.MAX_PREFIX}
          ? 'spec.quota.sharedBy: not a label key; ' : '')
        """,
        "selectorKeys": f"""
        ([variables.spec.?qos.orValue(dyn({{}}))] + variables.rules).filter(d,
          has(d.podSelector)).map(d,
          {_label_keys("d.podSelector", "podSelector")}).join('')
        + variables.rules.map(r, r.?exemptions.orValue(dyn([])).filter(e, has(e.podSelector)).map(e,
          {_label_keys("e.podSelector", "spec.rules[].exemptions[].podSelector")}).join(''))
          .join('')
        """,
        "memberKeys": f"""
        variables.members.filter(m, has(m.namespaceSelector)).map(m,
          {_label_keys("m.namespaceSelector", "spec.quota.members[].namespaceSelector")}).join('')
        """,
        "podKeys": f"""
        variables.spec.?qos.?exemptions.orValue(dyn([])).filter(e, has(e.podSelector)).map(e,
          {_label_keys("e.podSelector", "spec.qos.exemptions[].podSelector")}).join('')
        """,
    }


def policy_validation() -> list[Manifest]:
    checks = (
        unknown_field_checks()
        | size_checks()
        | _checks()
        | form_checks()
        | sign_checks()
        | value_checks()
    )
    # The checks that do arithmetic need readable, positive values.
    first = [
        "unreadable",
        "names",
        "types",
        "namespaceKeys",
        "selectorKeys",
        "podKeys",
        "memberKeys",
        *form_checks(),
    ]
    second = ["negative", *sign_checks()]
    stages = [[*size_checks()], [*unknown_field_checks()], first, second]
    stages.append([name for name in checks if not any(name in stage for stage in stages)])
    texts = [" + ".join(f"variables.{name}" for name in stage) for stage in stages]
    faults = "\n: ".join([*(f"{text} != ''\n? {text}" for text in texts[:-1]), texts[-1]])
    spec = {
        "failurePolicy": "Fail",
        "matchConstraints": {
            "resourceRules": [
                rule(names.GROUP, ["CREATE", "UPDATE"], [names.PLURAL], names.VERSION)
            ]
        },
        "variables": variables(
            spec="dyn(object).spec",
            items="variables.spec.?limits.orValue(dyn([]))",
            **rule_variables(),
            **checks,
            # One that was stored before this check existed can still be labelled and deleted.
            faults=f"oldObject != null && dyn(object).spec == dyn(oldObject).spec ? ''\n: {faults}",
        ),
        "validations": [
            {
                "expression": "variables.faults == ''",
                "reason": "Invalid",
                "message": "the policy is invalid; `resource-policy check -f` shows where",
                "messageExpression": "variables.faults == '' ? '' : variables.faults.substring(0,\n"
                "  size(variables.faults) > 1200 ? 1200 : size(variables.faults) - 2)",
            },
            {
                "expression": cel(f"""
                    dyn(object).metadata.?labels[?'{names.ADMISSION_LABEL}'].orValue('') != 'none'
                    || has(dyn(object).metadata.deletionTimestamp)
                    || ([variables.spec.?qos.orValue(dyn({{}}))] + variables.rules)
                      .all(d, d.?action.orValue('Audit') == 'Audit')
                """),
                "reason": "Invalid",
                "message": f"metadata.labels.{names.ADMISSION_LABEL}: {SKIPPED_BUT_ENFORCING}",
            },
        ],
    }
    return policy_and_binding("resource-policy-validation", spec, {"validationActions": ["Deny"]})
