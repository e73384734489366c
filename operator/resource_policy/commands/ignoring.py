"""Warnings that a team has accepted, by rule and by kind."""

import re
from collections.abc import Iterable

from resource_policy.api import names
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.records import kind_named
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.lint import closest


class Ignoring:
    """It counts what it silences. An error is never among that."""

    def __init__(self, flags: Iterable[str] = ()) -> None:
        self.count = 0
        self._silenced: set[tuple[str, str]] = set()
        for rule, _, kind in (word.strip().partition(":") for f in flags for word in f.split(",")):
            if rule not in Check.__members__.values():
                meant = closest(rule, list(Check))
                hint = (
                    f'did you mean "{meant}"?' if meant else "`-o json` gives each finding's rule"
                )
                raise InputError(f'--ignore: there is no warning "{rule:.80}"; {hint}')
            if rule in _ERRORS:
                raise InputError(
                    f'--ignore: "{rule}" is an error, and only warnings can be ignored'
                )
            if rule == Check.NAMESPACE_LABELS_UNKNOWN:
                raise InputError(f'--ignore: "{rule}" leaves policies out; give --namespace-labels')
            self._silenced.add((rule, (kind_named(kind.lower()) or kind).lower()))

    def keeps(self, finding: Finding, kind: str = "") -> bool:
        """`kind` is that of the workload that it is on."""
        if finding.is_error or not self._silenced:
            return True
        # One on the input names the kind in its subject, before a group or a name.
        kind = kind or (
            names.KIND if finding.key.policy else re.split("[./]", finding.key.subject)[0]
        )
        silenced = not self._silenced.isdisjoint({(finding.rule, ""), (finding.rule, kind.lower())})
        self.count += silenced
        return not silenced

    def kept(self, findings: Iterable[Finding], kind: str = "") -> tuple[Finding, ...]:
        return tuple(finding for finding in findings if self.keeps(finding, kind))


_ERRORS = {rule for rule in Check if rule.severity == "error"} - {Check.REFUSED_BY_SERVER}
