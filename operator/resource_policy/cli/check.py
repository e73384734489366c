"""`resource-policy check`: what a cluster would do with these manifests, offline."""

import gc
import re
from datetime import UTC, datetime
from typing import Any

from resource_policy.api.selector import check_label
from resource_policy.cli.offline import Judged, Judgement, judge
from resource_policy.cli.render.results import assessment_json
from resource_policy.cli.render.sarif import sarif
from resource_policy.cli.render.terminal import plain, print_json, print_policy_warning, say
from resource_policy.core.model.findings import by_headline, has_errors, plural
from resource_policy.core.policy.offline import LABELS_UNKNOWN
from resource_policy.files.errors import InputError
from resource_policy.files.manifests import read_manifests

_OLDEST = (1, 30)


def check(paths: list[str], namespace: str, labels: list[str], version: str, output: str) -> int:
    given_labels, server = _labels(labels), _version(version)
    # Millions of nodes without a cycle: collecting would cost time and free nothing.
    gc.disable()
    try:
        judgement = judge(read_manifests(paths, namespace), given_labels, server, datetime.now(UTC))
    finally:
        gc.enable()
    if output == "text":
        _print_text(judgement)
    else:
        print_json(sarif(judgement) if output == "sarif" else _document(judgement))
    if any(has_errors(f.finding for f in judged.findings) for judged in judgement.workloads):
        return 1
    # A gate that can't tell which policies apply must not turn green.
    for note in judgement.notes:
        if note.finding.rule == LABELS_UNKNOWN:
            raise InputError(note.finding.message)
    return 0


def _version(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"v?(1)\.([0-9]{1,3})([.+-].*)?", text)
    if not match or (version := (int(match[1]), int(match[2]))) < _OLDEST:
        raise InputError(f'--kubernetes-version "{text}": give 1.30 or later, such as 1.34')
    return version


def _labels(flags: list[str]) -> dict[str | None, dict[str, str]]:
    by_namespace: dict[str | None, dict[str, str]] = {}
    for flag in flags:
        namespace, _, pairs = flag.rpartition(":")
        labels = by_namespace.setdefault(namespace or None, {})
        for pair in filter(None, pairs.split(",")):
            try:
                key, value = pair.strip().split("=")
                check_label(key, value)
            except ValueError:
                hint = "write [NAMESPACE:]KEY=VALUE,..."
                raise InputError(f'--namespace-labels "{flag}": {hint}') from None
            labels[key] = value
    return by_namespace


def _document(judgement: Judgement) -> dict[str, Any]:
    def workload(judged: Judged) -> dict[str, Any]:
        manifest = judged.manifest
        claim: dict[str, Any] = {"admitted": judged.admitted, "qosClass": None, "resources": {}}
        return {
            "kind": manifest.kind,
            "namespace": manifest.namespace,
            "name": manifest.name,
            "file": plain(manifest.file),
            "line": manifest.root.line,
            **(assessment_json(judged.assessment) if judged.assessment else claim),
            "findings": [located.json() for located in judged.findings],
        }

    return {
        "workloads": [workload(judged) for judged in judgement.workloads],
        "warnings": [note.json() for note in judgement.notes],
    }


def _print_text(judgement: Judgement) -> None:
    for note in judgement.notes:
        if note.finding.policy:
            print_policy_warning(note.finding, f"{note.file}:{note.line}")
        else:
            say(f"{note.file}:{note.line}: {note.finding.headline}", "yellow")
            say(f"  {note.finding.detail}")
    refused = below = 0
    for judged in judgement.workloads:
        manifest, lines = judged.manifest, {f.finding: f.line for f in judged.findings}
        for headline, group in by_headline(lines).items():
            subject = f"{manifest.namespace}/{manifest.kind}/{manifest.name}"
            colour = "red" if has_errors(group) else "yellow"
            say(f"{manifest.file}:{manifest.root.line}: {subject} {headline}", colour)
            for finding in group:
                say(f"  line {lines[finding]}: {finding.detail}")
        refused += not judged.admitted
        below += judged.admitted and has_errors(lines)
    say(
        f"{plural(len(judgement.workloads), 'workload')} checked: {refused:,} refused,"
        f" {below:,} below a minimum; {plural(len(judgement.notes), 'warning')}",
        bold=True,
    )
