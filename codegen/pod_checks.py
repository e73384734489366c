"""The minimum and the rules in CEL. It mirrors core/policy/minimum.py and core/policy/rules.py.

A part `p` is a map with a container's `name`, its `role`, and its requests `q` and limits `l`.
The server hands over every zero as '0', and has refused negative values by now.
"""

from dataclasses import dataclass

_LONGEST = 64
"""Parsing costs by the character, so longer values could exhaust the budget. They break a rule."""
_TOO_LONG = f"(size(v[0]) > {_LONGEST} || size(v[1]) > {_LONGEST})"
TITLE = """(p.role == 'pod' ? 'pod-level resources' : p.role + ' "' + p.name + '"')"""


def parts(spec: str) -> str:
    """The containers of a pod's spec."""
    return f"""{spec}.?initContainers.orValue(dyn([])).map(c,
              {_part("c.?restartPolicy.orValue('') == 'Always' ? 'sidecar' : 'init container'")})
            + {spec}.containers.map(c, {_part("'container'")})"""


def _part(role: str) -> str:
    return f"dyn({{'name': dyn(c.name), 'role': dyn({role}), {_sides('c')}}})"


def pod_part(spec: str) -> str:
    return f"dyn({{'name': dyn(''), 'role': dyn('pod'), {_sides(spec)}}})"


def _sides(holder: str) -> str:
    sides = {"q": "requests", "l": "limits"}
    return ",\n              ".join(
        f"'{key}': dyn({holder}.?resources.?{side}.orValue(dyn({{}})))"
        for key, side in sides.items()
    )


def same(a: str, b: str) -> str:
    return f"({a} == {b} || quantity({a}).compareTo(quantity({b})) == 0)"


def above(a: str, b: str) -> str:
    return f"quantity({a}).isGreaterThan(quantity({b}))"


def larger(a: str, b: str) -> str:
    return f"({above(a, b)} ? {a} : {b})"


_MOST = "' to the most that it needs'"
"""A request may be a default, so it is never offered as the limit."""


@dataclass(frozen=True)
class Checks:
    """Where part `p`'s values for resource `n` are, and where the pod-level part is."""

    request: str = "p.q[?n].orValue('0')"
    limit: str = "p.l[?n].orValue('0')"
    pod: str | None = None
    most: str | None = None
    """A LimitRange's maximum, as an optional, where no LimitRange has had its say yet."""

    @property
    def fix(self) -> str:
        """What mends the request and the limit `v` under terms `s`. Only a maximum lowers one."""
        top, low = larger("v[0]", "v[1]"), above("s.min", "x")
        return f"""[[v[0], {top}].map(x, s.min != '' && {low} ? s.min
                : s.max != '' && {above("x", "s.max")} ? s.max : x){self._capped}].map(t,
              [(t[0] == '0' ? '' : ', at least ' + t[0])
                + (s.max == '' ? '' : ', at most ' + s.max)].map(span, v[1] != '0' && !s.forbidden
                ? (s.equal || t[0] == '0' || t[0] == t[1] ? 'set both to ' + t[1]
                  : 'set the request to ' + t[0]
                    + (t[1] == v[1] ? '' : ' and the limit to ' + t[1]))
                : !s.forbidden && (s.limit || n in p.l
                  || !(n in ['cpu', 'memory', 'ephemeral-storage']))
                ? 'set the ' + (s.equal || v[0] == '0' || t[0] != v[0]
                  || !(string(s.ratio) in ['', '0']) ? 'request and the ' : '')
                  + 'limit' + {_MOST} + span
                : v[1] != '0' && !(n in p.l) ? 'it is a default, so have the defaults changed'
                : (n in p.l ? 'remove the limit, from the defaults if it is one, and ' : '')
                  + 'set the request to ' + (v[0] == '0' ? 'what it needs' + span : t[0]))[0])[0]"""

    @property
    def _capped(self) -> str:
        """It goes behind a list of amounts."""
        if not self.most:
            return ""
        return f".map(x, {above('x', f'{self.most}.orValue(x)')} ? {self.most}.value() : x)"

    @property
    def values(self) -> str:
        """A list of one pair, as binding a name to it takes a comprehension."""
        return f"[[{self.request}, {self.limit}]]"

    @property
    def even(self) -> str:
        return f"{self.values}.all(v, v[1] != '0' && {same('v[0]', 'v[1]')})"

    def any_set(self, found: str) -> str:
        return f"""{found}.exists(p, ['cpu', 'memory'].exists(n,
              {self.request} != '0' || {self.limit} != '0'))"""

    def uneven(self, found: str) -> str:
        return f"""{found}.filter(p, !['cpu', 'memory'].all(n,
              {self.even}))"""

    def qos_words(self, minimum: str, policy: str, found: str, uneven: str) -> str:
        """For a pod that is below `minimum`."""
        return f"""'is ' + ({self.any_set(found)} ? 'Burstable' : 'BestEffort')
            + '; policy "' + {policy} + '" requires ' + {minimum} + ': '
            + [({minimum} == 'Guaranteed' ? {uneven}
              : {found}.filter(p, p.role in ['pod', 'container']))[0]].map(p, {TITLE})[0]
            + ': ' + [{uneven}[0]].map(p, p.name == '' && size(p.q) + size(p.l) == 0
              ? "spec.resources is empty, which hides the containers' resources; remove it"
              : {minimum} == 'Burstable' ? 'no cpu or memory request above 0; set one'
              : ['cpu', 'memory'].filter(n, !{self.even}).map(n, {self.values}.map(v, v[1] != '0'
                ? n + ' request ' + v[0] + ' differs from limit ' + v[1] + '; set both to '
                  + [{larger("v[0]", "v[1]")}]{self._capped}[0]
                : 'no ' + n + ' limit; set the request and the limit' + {_MOST}
                  + (v[0] == '0' ? '' : ', at least ' + v[0]))[0]).join('; '))[0]
            + ({minimum} == 'Guaranteed' && size({uneven}) > 1
              ? ' (and ' + string(size({uneven}) - 1) + ' more)' : '')"""

    def breaks(self, found: str) -> str:
        """Whether some part breaks rule `r`."""
        return f"""[{self._judged(found)}].exists(judged, r.resources.exists(n,
              {_TERMS}.exists(s, judged.exists(p, {self.values}.exists(v, {self._broken})))))"""

    def rule_words(self, found: str, policy: str) -> str:
        """The first fault under rule `r`, which some part breaks."""
        steps = "\n                  : ".join(f"{test} ? {words}" for test, words in self._faults)
        return f"""'breaks rule "' + r.name + '" of policy "' + {policy} + '": '
            + [{self._judged(found)}].map(judged, r.resources.map(n, {_TERMS}.map(s,
              [judged.filter(p, {self.values}.exists(v, {self._broken}))].map(bad, size(bad) == 0
                ? ''
                : [bad[0]].map(p, {TITLE} + ': ' + {self.values}.map(v, {_TOO_LONG}
                  ? 'a ' + n + ' value is longer than {_LONGEST} characters; round it'
                  : [{self.fix}].map(fix, {steps} : '')[0])[0])[0]
                  + (size(bad) > 1 ? ' (and ' + string(size(bad) - 1) + ' more)' : ''))[0])[0])
              .filter(words, words != '').min())[0]"""

    def _judged(self, found: str) -> str:
        return (
            f"(has(r.exceptContainers) ? {found}.filter(p, !(p.name in r.exceptContainers)) :"
            f" {found})"
        )

    @property
    def _broken(self) -> str:
        return "\n                || ".join((_TOO_LONG, *(test for test, _ in self._faults)))

    @property
    def _faults(self) -> list[tuple[str, str]]:
        """Each test, with its words. A pod-level value stands in for one that is unset."""
        request, limit = (
            f"{self.pod}.{key}[?n].orValue('0')" if self.pod else "'0'" for key in "ql"
        )
        either = [f"(v[{i}] != '0' ? v[{i}] : {pod})" for i, pod in enumerate((request, limit))]
        # Under a pod-level limit, a container with neither value leaves an inequality to the pod.
        own = f" && !(s.equal && v[1] == '0' && {limit} != '0')" if self.pod else ""
        return [
            (
                f"(v[0] == '0' && s.request && p.name != '' && {request} == '0'{own})",
                "'no ' + n + ' request; ' + fix",
            ),
            (
                f"(v[1] == '0' && s.limit && p.name != '' && {limit} == '0')",
                "'no ' + n + ' limit; ' + fix",
            ),
            ("(s.forbidden && v[1] != '0')", "n + ' limit ' + v[1] + ' is forbidden; ' + fix"),
            (
                f"(s.equal && (p.name == '' ? v[1] != '0' :"
                f" v[0] != '0' || v[1] != '0') && !{same(*either)})",
                f"n + ' request ' + {either[0]} + ' differs from limit ' + {either[1]}"
                " + '; ' + fix",
            ),
            *(
                (
                    f"(s.{bound} != '' && v[{i}] != '0' &&"
                    f" {above(*(f'v[{i}]', f's.{bound}')[::order])})",
                    f"n + ' {side} ' + v[{i}] + ' is {word} ' + s.{bound} + '; ' + fix",
                )
                for i, side in enumerate(("request", "limit"))
                for bound, order, word in (
                    ("min", -1, "below the minimum"),
                    ("max", 1, "above the maximum"),
                )
            ),
            (
                f"(s.ratio != 0 && v[0] != '0' && v[1] != '0' && v[0] != v[1] && {_OVER_RATIO})",
                "n + ' limit ' + v[1] + ' is more than ' + string(double(s.ratio) / 1e3) + '"
                " times request ' + v[0]"
                " + '; raise the request to the limit divided by '"
                " + string(double(s.ratio) / 1e3)",
            ),
        ]


def _text(field: str) -> str:
    return f"dyn(has(a.{field}) ? string(a.{field}).trim() : '')"


# What rule `r` asks of resource `n`, worked out once for all containers.
_TERMS = f"""[r.resources[n]].map(a, dyn({{
                'request': dyn(has(a.request) || a.?limit.orValue('') == 'EqualsRequest'),
                'limit': dyn(a.?limit.orValue('') in ['Required', 'EqualsRequest']),
                'forbidden': dyn(a.?limit.orValue('') == 'Forbidden'),
                'equal': dyn(a.?limit.orValue('') == 'EqualsRequest'),
                'min': {_text("min")}, 'max': {_text("max")},
                'ratio': dyn(!has(a.ratio) ? 0
                  : int(quantity(string(a.ratio).trim()).asApproximateFloat() * 1e3 + 0.5))}}))"""

# CEL can't multiply quantities. Floats decide unless it is close, and then integers do, which
# hold thousandths below 1e12 and whole units below 1e15 exactly.
_OVER_RATIO = """[[quantity(v[0]).asApproximateFloat(),
              quantity(v[1]).asApproximateFloat()]].exists(f,
                  f[1] >= 1e15 || f[1] * 1e3 > f[0] * double(s.ratio) * 1.000001
                    || f[1] * 1e3 < f[0] * double(s.ratio) * 0.999999
                  ? f[1] * 1e3 > f[0] * double(s.ratio) * 1.000000000000001
                  : f[1] < 1e12 ? int(f[1] * 1e3 + 0.5) * 1000 > int(f[0] * 1e3 + 0.5) * s.ratio
                  : int(f[1] + 0.5) * 1000 > int(f[0] + 0.5) * s.ratio)"""
