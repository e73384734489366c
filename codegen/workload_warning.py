"""The warning at `kubectl apply` of a workload, from its namespace's AppliedResourcePolicy.

It fills in the defaults itself, as a template gets none. Where it can't be sure, it is silent.
"""

from codegen.admission_policy import Manifest, cel, policy_and_binding, rule, variables
from codegen.pod_checks import TITLE, Checks, above, parts
from codegen.selectors import selects
from resource_policy.api import names
from resource_policy.core.workloads.labels import ADDED_LABELS

_CHECKS = Checks(
    "p.q[?n].or(p.l[?n]).or(variables.range.?defaultRequest[?n]).orValue('0')",
    "p.l[?n].or(variables.range.?default[?n]).orValue('0')",
)
_RANGE = f"' of LimitRange \"{names.LIMIT_RANGE}\"'"


def _float(value: str) -> str:
    return f"quantity({value}).asApproximateFloat()"


def _uses_added_labels(selector: str) -> str:
    return f"""({selector}.?matchLabels.orValue(dyn({{}})).map(k, k)
              + {selector}.?matchExpressions.orValue(dyn([])).map(t, t.key)).exists(k,
                k in variables.added)"""


def _binds(demand: str) -> str:
    """Only if it surely does, whatever labels a controller adds."""
    own = f"{demand}.podSelector"
    return f"""{demand}.action != 'Audit' && !has(variables.spec.resources)
            && (!has({own}) || !{_uses_added_labels(own)} && {selects(own, "variables.labels")})
            && !{demand}.?exemptions.orValue(dyn([])).exists(e, !has(e.podSelector)
              || {_uses_added_labels("e.podSelector")}
                || {selects("e.podSelector", "variables.labels")})"""


def _each(field: str, *steps: tuple[str, str]) -> str:
    """The words for each resource in a field of the range, with `b` as its value there."""
    chain = " : ".join(f"{test}\n                ? {words}" for test, words in steps)
    return f"""variables.range.?{field}.orValue(dyn({{}})).map(n,
              [variables.range.{field}[n]].map(b,
              {_CHECKS.values}.map(v, {chain} : '')[0])[0])"""


def _out_of_bounds() -> str:
    def bound(index: int, side: str, low: bool) -> tuple[str, str]:
        word, fix = ("below the minimum", "or more") if low else ("above the maximum", "or less")
        test = above("b", f"v[{index}]") if low else above(f"v[{index}]", "b")
        # With only a minimum, a container may have no limit at all.
        present = " && (n in p.l || variables.range.?default[?n].hasValue())" * (index == 1)
        return (
            f"({test}{present})",
            f"n + ' {side} ' + v[{index}] + ' is {word} ' + b + {_RANGE} + ';"
            f" set it to ' + b + ' {fix}'",
        )

    default = (
        f"(!(n in p.l) && {above('v[0]', 'b')})",
        f"n + ' request ' + v[0] + ' is above the default limit ' + b + {_RANGE} + ';"
        f" set the ' + n + ' limit to ' + v[0]",
    )
    ratio = f"' the maximum limit-to-request ratio ' + string({_float('b')}) + {_RANGE}"
    unset = (
        "(v[0] == '0' || v[1] == '0')",
        f"'no ' + n + ' request or limit above 0, which' + {ratio} + ' needs; set both'",
    )
    wide = (
        f"{_float('v[1]')} > {_float('v[0]')} * {_float('b')} * 1.000000001",
        f"n + ' limit ' + v[1] + ' and request ' + v[0] + ' are above' + {ratio} + ';"
        f" raise the request, or lower the limit'",
    )
    lists = (
        _each("default", default),
        _each("min", bound(0, "request", True), bound(1, "limit", True)),
        _each("max", bound(1, "limit", False), bound(0, "request", False)),
        _each("maxLimitRequestRatio", unset, wide),
    )
    return f"""
        variables.parts.map(p, [({" + ".join(lists)}).filter(words, words != '')]
          .map(all, size(all) == 0 ? '' : {TITLE} + ': ' + all.min())[0]).filter(words, words != '')
    """


def _limits_of(kind: str) -> str:
    return f"params.spec.?limits.orValue(dyn([])).filter(i, i.type == '{kind}')"


def _variables() -> list[Manifest]:
    running = "variables.parts.filter(p, p.role != 'init container')"
    stored = "c.?spec.?resources.?requests.?storage.orValue('0')"
    return variables(
        template=(
            "(request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec :"
            " dyn(object).spec).template"
        ),
        spec="variables.template.spec",
        labels="variables.template.?metadata.?labels.orValue(dyn({}))",
        added=f"{ {kind: list(keys) for kind, keys in ADDED_LABELS.items()} }[request.kind.kind]",
        range=f"({_limits_of('Container')} + [dyn({{}})])[0]",
        parts=parts("variables.spec"),
        outOfBounds=_out_of_bounds(),
        overPodMax=f"""
            has(variables.spec.resources) ? [] : {_limits_of("Pod")}.map(i,
              i.?max.orValue(dyn({{}}))
              .filter(n, ({running}.map(p, {_float(_CHECKS.limit)}) + [0.0]).sum()
                > {_float("i.max[n]")} * 1.000000001)
              .map(n, 'the ' + n + ' limits of its containers add up to more than the maximum '
                + i.max[n] + ' per Pod' + {_RANGE} + '; lower them').join('. ')).filter(w, w != '')
        """,
        claims=f"""
            {_limits_of("PersistentVolumeClaim")}.map(i,
              dyn(object).spec.?volumeClaimTemplates.orValue(dyn([]))
              .map(c, i.?max.?storage.hasValue() && {above(stored, "i.max.storage")}
                ? 'claim "' + c.metadata.name + '": storage is above the maximum ' + i.max.storage
                  + {_RANGE} + '; request ' + i.max.storage + ' or less'
                : i.?min.?storage.hasValue() && {above("i.min.storage", stored)}
                ? 'claim "' + c.metadata.name + '": storage is below the minimum ' + i.min.storage
                  + {_RANGE} + '; request ' + i.min.storage + ' or more' : '')
              .filter(w, w != '').join('. ')).filter(w, w != '')
        """,
        refusals="variables.outOfBounds + variables.overPodMax + variables.claims",
        uneven=_CHECKS.uneven("variables.parts"),
        minimums=f"""
            params.spec.?minimums.orValue(dyn([])).filter(m, {_binds("m")}
              && (m.minimum == 'Guaranteed' ? size(variables.uneven) > 0
                : m.minimum == 'Burstable' && !{_CHECKS.any_set("variables.parts")}))
        """,
        rules=f"""
            params.spec.?rules.orValue(dyn([])).filter(r, {_binds("r")}
              && {_CHECKS.breaks("variables.parts")})
        """,
    )


def _warning(found: str, lead: str, item: str, words: str) -> Manifest:
    more = f"(size({found}) > 3 ? ' (and ' + string(size({found}) - 3) + ' more)' : '')"
    return {
        "expression": f"size({found}) == 0",
        "message": "its pods would violate a ResourcePolicy; `resource-policy explain` says how",
        "messageExpression": cel(f"""
            size({found}) == 0 ? '' : {lead} + [0, 1, 2].filter(i, i < size({found}))
            .map(i, {found}[i]).map({item}, {words}).join('. ') + {more}
        """),
    }


def workload_warning() -> list[Manifest]:
    fate = "({0}.action == 'Deny' ? 'Its pods will be refused: each ' : 'Each of its pods ') + "
    below = _CHECKS.qos_words("m.minimum", "m.policy", "variables.parts", "variables.uneven")
    changes = ["CREATE", "UPDATE"]
    spec = {
        "failurePolicy": "Ignore",
        "paramKind": {"apiVersion": names.API_VERSION, "kind": names.APPLIED_KIND},
        "matchConstraints": {
            "resourceRules": [
                rule("apps", changes, ["deployments", "statefulsets", "daemonsets"]),
                rule("batch", changes, ["jobs", "cronjobs"]),
            ]
        },
        "matchConditions": [
            # Another LimitRange's defaults are unknown here, and no controller reads a warning.
            {"name": "defaults-are-known", "expression": "!has(params.spec.otherLimitRanges)"},
            {
                "name": "not-a-controller",
                "expression": "request.userInfo.username != 'system:kube-controller-manager'\n"
                "&& !request.userInfo.username.startsWith('system:serviceaccount:kube-system:')",
            },
        ],
        "variables": _variables(),
        "validations": [
            _warning("variables.refusals", "'Its pods will be refused: '", "words", "words"),
            _warning("variables.minimums", "''", "m", fate.format("m") + below),
            _warning(
                "variables.rules",
                "''",
                "r",
                fate.format("r") + _CHECKS.rule_words("variables.parts", "r.policy"),
            ),
        ],
    }
    binding = {
        "validationActions": ["Warn"],
        "paramRef": {"name": names.APPLIED, "parameterNotFoundAction": "Allow"},
    }
    return policy_and_binding("resource-policy-workloads", spec, binding)
