"""Findings as SARIF 2.1.0, which code-scanning services show beside the lines."""

import os
from collections import Counter
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import quote

from resource_policy import __version__
from resource_policy.commands.baseline import identity, place_of
from resource_policy.commands.judgement import Judgement, Located
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.manifest import Manifest, Spot
from resource_policy.files.text import STDIN


def sarif(
    judgement: Judgement, errors: Sequence[InputError] = (), baseline: bool = False
) -> dict[str, Any]:
    """What a baseline has is left out, as a service opens an alert for a suppressed result too."""
    unusable = (
        Located(
            Finding.of(Check.UNUSABLE_INPUT, "can't be used", error.cause, subject=error.file),
            Spot(error.file, error.line),
        )
        for error in errors
    )
    entries = [
        (judged.manifest, found) for judged in judgement.workloads for found in judged.findings
    ]
    seen: Counter[object] = Counter()
    results: list[dict[str, Any]] = []
    for manifest, located in (*((None, note) for note in (*unusable, *judgement.notes)), *entries):
        finding = located.finding
        key = (
            *identity(place_of(manifest), finding.key),
            finding.key.claim,
            finding.key.resource,
            finding.side,
        )
        if not manifest:
            key += (finding.key.subject, finding.field, *finding.objects[:1])
        seen[key] += 1
        fingerprint = f"{sha256(ascii(key).encode()).hexdigest()[:32]}:{seen[key]}"
        more = {"partialFingerprints": {"resourcePolicy/v1": fingerprint}}
        if not located.known:
            results.append(
                _result(located, manifest) | more | ({"baselineState": "new"} if baseline else {})
            )
    rules = [_rule(rule) for rule in sorted({result["ruleId"] for result in results})]
    driver = {"name": "resource-policy", "version": __version__, "rules": rules}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": results}],
    }


def _rule(rule: str) -> dict[str, Any]:
    described = {"id": rule, "shortDescription": {"text": rule.replace("-", " ").capitalize()}}
    if check := next((check for check in Check if check == rule), None):
        described |= {"fullDescription": {"text": check.meaning}, "help": {"text": check.help}}
    return described


def _result(located: Located, manifest: Manifest | None) -> dict[str, Any]:
    subject = f"{manifest.namespace}/{manifest.kind}/{manifest.name} " if manifest else ""
    file, line = located.spot.file, located.spot.line
    if manifest and manifest.place.origin and manifest.place.rendered and not located.spot.template:
        file, line = manifest.place.origin, 1
    place = {"artifactLocation": {"uri": _uri(file)}, "region": {"startLine": max(line, 1)}}
    return {
        "ruleId": str(located.finding.rule),
        "level": located.finding.severity,
        "message": {
            "text": subject
            + located.finding.message
            + (f" (in {located.spot.key})" if located.spot.key else "")
        },
        "locations": [{"physicalLocation": place}],
    }


def _uri(file: str) -> str:
    """From the top of its repository, where a service looks for it, or else from here."""
    path = Path("stdin" if file in (STDIN, "") else file)
    if os.path.exists(path):  # noqa: PTH110
        path = path.parent.resolve() / path.name
        tops = (folder for folder in path.parents if (folder / ".git").exists())
        top = next(tops, Path.cwd())
        path = path.relative_to(top) if path.is_relative_to(top) else path
    return path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="surrogateescape")
