"""Refusing a policy's bad rules and quota, in CEL. It mirrors api/rules.py and api/quota.py.

Each check is the text of all faults of one sort, so "" means that there is none.
"""

from typing import get_args

from resource_policy.api import members, quota, resource_names, rules, team_quota
from resource_policy.api.rules import Bound
from resource_policy.api.selector import VALUES_RULE

EXTENDED = "(n.contains('/') && !n.contains('kubernetes.io/'))"


def is_qualified(name: str) -> str:
    pattern, prefix = resource_names.QUALIFIED_NAME, resource_names.MAX_PREFIX
    return f"({name}.indexOf('/') <= {prefix} && {name}.matches('{pattern}'))"


def is_readable(value: str) -> str:
    text = f"string({value}).trim()"
    return f"""(type({value}) in [dyn(string), dyn(int), dyn(double)]
              && size({text}) <= 64
              && !{text}.matches('[eE][-+]?[0-9]{{3}}') && isQuantity({text}))"""


def not_a_quantity(value: str) -> str:
    return f"""(type({value}) == string ? '"' + {value} + '"' : 'the value')
                + ' is not a quantity (write a number such as 500m, 0.5, 128Mi or 1G)'"""


def _fault(test: str, path: str, cause: str) -> str:
    return f"({test}\n              ? {path} + ': ' + {cause} + '; ' : '')"


def _each_rule(*faults: str) -> str:
    """`r` is the rule, `k` its index and `at` its path."""
    return f"""
        {list(range(rules.MAX_RULES))}.filter(k, k < size(variables.rules)).map(k,
          [variables.rules[k]].map(r, ['spec.rules[' + string(k) + ']'].map(at,
            {" + ".join(faults)}
          )[0])[0]).join('')
    """


def _each_resource(*faults: str) -> str:
    """`n` is its name, and `a` what is asked of it."""
    return f"r.resources.map(n, [r.resources[n]].map(a, {' + '.join(faults)})[0]).join('')"


def _each_bound(test: str, cause: str) -> str:
    fault = _fault(test, "at + '.resources.' + n + '.' + f", cause)
    return _each_rule(
        _each_resource(f"{list(get_args(Bound))}.filter(f, f in a).map(f, {fault}).join('')")
    )


def _each_hard(*faults: str) -> str:
    """`h.hard` is a table of amounts, and `n` a key in it. Percentages are passed over."""
    each = " + ".join(faults)
    return f"""variables.totals.map(h, h.hard.map(n, {each}).join('')).join('')
            + variables.amounts.map(h, h.hard.filter(n, !{_IS_PERCENTAGE}).map(n,
              {each}).join('')).join('')"""


def _quantity(value: str) -> str:
    return f"quantity(string({value}).trim())"


def _fraction(value: str, scale: str) -> str:
    """Whether it isn't a whole number of these parts of a unit."""
    return f"""[{_quantity(value)}.asApproximateFloat() * {scale}].exists(x, x < 1e15
              && (x - double(int(x + 0.5)) > x * 1e-14 || double(int(x + 0.5)) - x > x * 1e-14))"""


_HARD, _AT_HARD, _AT_RESOURCE = (
    "h.hard[n]",
    "h.at + '.' + n",
    "at + '.resources.' + n",
)
_IS_PERCENTAGE = f"(type({_HARD}) == string && {_HARD}.contains('%'))"
_ROW, _NO_NAME = 32, "[A-Z_.]"
_STANDARD = f"(n in {list(quota.STANDARD)} || {list(quota.PAGES)}.exists(p, n.startsWith(p)))"


def rule_variables() -> dict[str, str]:
    return {
        "rules": "variables.spec.?rules.orValue(dyn([]))",
        "overrides": "variables.spec.?quota.?overrides.orValue(dyn([]))",
        # CEL has no range, and before 1.32 no way to an item's index.
        "indexes": f"""
            {list(range(_ROW))}.map(a, {list(range(team_quota.MAX_OVERRIDES // _ROW))}.map(b,
              string(a * {team_quota.MAX_OVERRIDES // _ROW} + b)).join(' ')).join(' ').split(' ')
        """,
        "members": "variables.spec.?quota.?members.orValue(dyn([]))",
        "entries": """
            size(variables.members) == 0 ? [] : variables.indexes.filter(k,
              int(k) < size(variables.members)).map(k, dyn({
                'at': dyn('spec.quota.members[' + k + ']'), 'own': variables.members[int(k)]}))
        """,
        "totals": """
            [dyn({'at': dyn('spec.quota.hard'),
              'hard': variables.spec.?quota.?hard.orValue(dyn({}))})]
            + (size(variables.overrides) == 0 ? []
              : variables.indexes.filter(k, int(k) < size(variables.overrides)).map(k, dyn({
                'at': dyn('spec.quota.overrides[' + k + '].hard'),
                'of': dyn('spec.quota.overrides[' + k + ']'),
                'hard': variables.overrides[int(k)].hard, 'own': variables.overrides[int(k)]})))
        """,
        "amounts": " + ".join(
            f"""variables.entries.filter(m, has(m.own.{field})).map(m, dyn({{
              'at': dyn(m.at + '.{field}'), 'hard': m.own.{field}, '{field}': dyn(true)}}))"""
            for field in ("reserved", "max")
        ),
        "scopes": "variables.spec.?quota.?scopes.orValue(dyn([]))",
        "terms": "variables.spec.?quota.?scopeSelector.?matchExpressions.orValue(dyn([]))",
    }


def form_checks() -> dict[str, str]:
    """Those that need no value to be readable."""
    known = f"""({is_qualified("n")} && (n.contains('/') ? !({EXTENDED}
              && n.startsWith('requests.'))
              : n.startsWith('{resource_names.HUGEPAGES}')
                || n in {list(resource_names.CONTAINER_RESOURCES)}))"""
    at_term = "'spec.quota.scopeSelector.matchExpressions[' + t.scopeName + ']'"
    opposed = (
        _fault(
            f"'{a}' in {scopes} && '{b}' in {scopes}",
            f"'spec.quota.{field}'",
            f"'{a} and {b} exclude each other'",
        )
        for field, scopes in (
            ("scopes", "variables.scopes"),
            ("scopeSelector", "variables.terms.map(t, t.scopeName)"),
        )
        for a, b in quota.OPPOSITES
    )
    scoped = {scope: list(keys) for scope, keys in quota.SCOPED.items()}
    allowed = f"{scoped}[?s].orValue({list(quota.OF_PODS)})"
    unscoped = _fault(
        f"!(n in allowed) && {_STANDARD}", _AT_HARD, '"can\'t be combined with the scope " + s'
    )
    term_faults = (
        _fault(
            f"t.operator != 'Exists' && !(t.scopeName in {list(quota.WITH_VALUES)})",
            f"{at_term} + '.operator'",
            "'must be Exists for the scope ' + t.scopeName",
        ),
        _fault(
            "(t.operator in ['In', 'NotIn']) != (size(t.?values.orValue(dyn([]))) > 0)",
            f"{at_term} + '.values'",
            f"'{VALUES_RULE}'",
        ),
    )
    return {
        "ruleForms": _each_rule(
            _fault(
                f"{list(range(rules.MAX_RULES))}.exists(j,"
                f" j < k && variables.rules[j].name == r.name)",
                "at + '.name'",
                "'\"' + r.name + '\" is used twice'",
            ),
            _fault("size(r.resources) == 0", "at + '.resources'", f"'{rules.NO_RESOURCES}'"),
            _each_resource(
                _fault(f"!{known}", _AT_RESOURCE, f"'{rules.NOT_A_RESOURCE}'"),
                _fault("size(a) == 0", _AT_RESOURCE, f"'{rules.NO_DEMAND}'"),
            ),
        ),
        "unreadableBounds": _each_bound(f"!{is_readable('a[f]')}", not_a_quantity("a[f]")),
        # Apart, as each expression has a budget of its own.
        "unreadableQuota": _each_hard(
            _fault(f"!{is_readable(_HARD)}", _AT_HARD, not_a_quantity(_HARD))
        ),
        "quotaKeys": _each_hard(
            _fault(
                f"!(n in {list(quota.STANDARD)}"
                f"\n  || {is_qualified('n')} && ({_STANDARD} || n.contains('/')))",
                _AT_HARD,
                "'not a name that a quota knows (use one such as requests.cpu)'",
            )
        ),
        "scopedKeys": f"""
            {list(get_args(quota.Scope))}.filter(s, s in variables.scopes
              || variables.terms.exists(t, t.scopeName == s)).map(s, [{allowed}].map(allowed,
              {_each_hard(unscoped)})[0]).join('')
        """,
        "overrideForms": _override_forms(),
        "memberForms": _member_forms(),
        "memberAmounts": _member_amounts(),
        "scopeForms": " + ".join(
            [*opposed, f"variables.terms.map(t, {' + '.join(term_faults)}).join('')"]
        ),
    }


def _override_forms() -> str:
    faults = (
        _fault("size(h.hard) == 0", "h.at", f"'{team_quota.NEEDS_HARD}'"),
        _fault(
            "has(h.own.expires) && h.own.?reason.orValue('').trim() == ''",
            "h.of + '.reason'",
            f"'{team_quota.NEEDS_REASON}'",
        ),
        # The schema has seen to it that each is a label's value.
        f"""(has(variables.spec.quota.sharedBy) || !h.own.names.join(' ').matches('{_NO_NAME}')
              && !('' in h.own.names) ? ''
              : h.of + '.names: "' + h.own.names.filter(n, n == '' || n.matches('{_NO_NAME}'))[0]
                + '" {team_quota.NOT_A_NAMESPACE}; ')""",
    )
    return f"variables.totals.filter(h, has(h.own)).map(h, {' + '.join(faults)}).join('')"


def _member_forms() -> str:
    def lacks(*fields: str) -> str:
        return " && ".join(f"size(m.own.?{field}.orValue(dyn([]))) == 0" for field in fields)

    faults = (
        _fault(
            f"{lacks('names')} && !has(m.own.namespaceSelector)",
            "m.at",
            f"'{members.NEEDS_NAMESPACES}'",
        ),
        _fault(lacks("reserved", "max"), "m.at", f"'{members.NEEDS_AMOUNTS}'"),
    )
    unshared = _fault(
        "size(variables.members) > 0 && !has(variables.spec.quota.sharedBy)",
        "'spec.quota.members'",
        f"'{team_quota.NEEDS_SHARED_BY}'",
    )
    return f"{unshared} + variables.entries.map(m, {' + '.join(faults)}).join('')"


def _member_amounts() -> str:
    faults = (
        _fault(
            f"{_IS_PERCENTAGE} && !{_HARD}.trim().matches('{members.PERCENTAGE}')",
            _AT_HARD,
            f"""'"' + {_HARD} + '" {members.NOT_A_PERCENTAGE}'""",
        ),
        _fault(
            f"(has(h.reserved) || {_IS_PERCENTAGE}) && !variables.totals.exists(t, n in t.hard)",
            _AT_HARD,
            f"'{team_quota.NO_TOTAL}'",
        ),
    )
    return f"variables.amounts.map(h, h.hard.map(n, {' + '.join(faults)}).join('')).join('')"


def size_checks() -> dict[str, str]:
    """These come first, as more would be too costly to check."""
    return {
        "tooMany": _fault(
            f"variables.overrides.map(o, size(o.hard)).sum() > {team_quota.MAX_OVERRIDE_VALUES}",
            "'spec.quota.overrides'",
            f"'{team_quota.TOO_MANY_VALUES}'",
        ),
        "tooManyOfMembers": _fault(
            f"variables.amounts.map(h, size(h.hard)).sum() > {team_quota.MAX_MEMBER_VALUES}",
            "'spec.quota.members'",
            f"'{team_quota.TOO_MANY_MEMBER_VALUES}'",
        ),
    }


def sign_checks() -> dict[str, str]:
    def negative(value: str) -> tuple[str, str]:
        return (
            f"{_quantity(value)}.isLessThan(quantity('0'))",
            f"string({value}).trim() + ' is negative'",
        )

    test, cause = negative(_HARD)
    return {
        "negativeBounds": _each_bound(*negative("a[f]")),
        "negativeQuota": _each_hard(_fault(test, _AT_HARD, cause)),
    }


def value_checks() -> dict[str, str]:
    ratio, at_ratio, shown = (
        _quantity("a.ratio"),
        f"{_AT_RESOURCE} + '.ratio'",
        "string(a.ratio).trim()",
    )
    whole = f"(n in {list(quota.COUNTS)} || {EXTENDED} && !n.startsWith('requests.'))"
    return {
        "boundValues": _each_rule(
            _each_resource(
                _fault(
                    f"has(a.min) && has(a.max) &&"
                    f" {_quantity('a.min')}.isGreaterThan({_quantity('a.max')})",
                    f"{_AT_RESOURCE} + '.min'",
                    "string(a.min).trim() + ' is greater than max ' + string(a.max).trim()",
                ),
                _fault(
                    f"has(a.ratio) && {ratio}.isLessThan(quantity('1'))",
                    at_ratio,
                    f"{shown} + ' is less than 1'",
                ),
                _fault(
                    f"has(a.ratio) && {ratio}.isGreaterThan(quantity('{rules.MAX_RATIO}'))",
                    at_ratio,
                    f"{shown} + ' is greater than {rules.MAX_RATIO}'",
                ),
                _fault(
                    f"has(a.ratio) && {_fraction('a.ratio', '1e3')}",
                    at_ratio,
                    f"{shown} + ' has more than three decimals'",
                ),
            )
        ),
        "quotaValues": _each_hard(
            _fault(f"{whole} && {_fraction(_HARD, '1.0')}", _AT_HARD, "'must be a whole number'")
        ),
    }
