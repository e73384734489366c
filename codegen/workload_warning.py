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
    most="variables.range.?max[?n]",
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


def _bounded() -> str:
    """The terms of the range for each resource that it names."""
    fields = {"default": "default", "min": "min", "max": "max", "ratio": "maxLimitRequestRatio"}
    own = [f"variables.range.?{field}" for field in fields.values()]
    found = (
        f"{field}.orValue(dyn({{}})).filter(n, true"
        f"{''.join(f' && !{earlier}[?n].hasValue()' for earlier in own[:index])})"
        for index, field in enumerate(own)
    )
    terms = (
        f"'{key}': dyn({field}[?n].orValue(''))" for key, field in zip(fields, own, strict=True)
    )
    return f"""({" + ".join(found)}).map(n, dyn({{'name': dyn(n), {", ".join(terms)},
              'limit': dyn({own[-1]}[?n].hasValue()),
              'equal': dyn(false), 'forbidden': dyn(false)}}))"""


def _out_of_bounds() -> str:
    def bound(index: int, side: str, edge: str) -> tuple[str, str]:
        value, word = f"v[{index}]", "below the minimum" if edge == "min" else "above the maximum"
        test = above("s.min", value) if edge == "min" else above(value, "s.max")
        # With only a minimum, a container may have no limit at all.
        present = " && (n in p.l || s.default != '')" if side == "limit" else ""
        return (
            f"s.{edge} != '' && {test}{present}",
            f"n + ' {side} ' + {value} + ' is {word} ' + s.{edge} + {_RANGE}",
        )

    ratio = f"' the maximum limit-to-request ratio ' + string({_float('s.ratio')}) + {_RANGE}"
    faults = (
        (
            f"s.default != '' && !(n in p.l) && {above('v[0]', 's.default')}",
            f"n + ' request ' + v[0] + ' is above the default limit ' + s.default + {_RANGE}",
        ),
        bound(0, "request", "min"),
        bound(1, "limit", "min"),
        bound(1, "limit", "max"),
        bound(0, "request", "max"),
        (
            "s.ratio != '' && (v[0] == '0' || v[1] == '0')",
            f"'no ' + n + ' request or limit above 0, which' + {ratio} + ' needs'",
        ),
    )
    chain = "\n                : ".join(f"{test} ? {words}" for test, words in faults)
    return f"""
        variables.parts.map(p, [variables.bounded.map(s, [s.name].map(n, {_CHECKS.values}.map(v,
            [{chain} : ''].map(fault, fault != '' ? fault + '; ' + {_CHECKS.fix}
              : s.ratio != ''
                && {_float("v[1]")} > {_float("v[0]")} * {_float("s.ratio")} * 1.000000001
              ? n + ' limit ' + v[1] + ' and request ' + v[0] + ' are above' + {ratio}
                + '; raise the request to the limit divided by ' + string({_float("s.ratio")})
              : '')[0])[0])[0]).filter(words, words != '')]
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
        bounded=_bounded(),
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
