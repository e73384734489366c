"""Findings as SARIF 2.1.0, which code-scanning services show beside the lines."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

from resource_policy import __version__
from resource_policy.cli.offline import Judgement, Located


def sarif(judgement: Judgement) -> dict[str, Any]:
    results = [_result(note, "") for note in judgement.notes]
    for judged in judgement.workloads:
        manifest = judged.manifest
        subject = f"{manifest.namespace}/{manifest.kind}/{manifest.name} "
        results += (_result(located, subject) for located in judged.findings)
    rules = [
        {"id": rule, "shortDescription": {"text": rule.replace("-", " ").capitalize()}}
        for rule in sorted({result["ruleId"] for result in results})
    ]
    driver = {"name": "resource-policy", "version": __version__, "rules": rules}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": results}],
    }


def _result(located: Located, subject: str) -> dict[str, Any]:
    path = Path(located.file)
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="surrogateescape")
    place = {"artifactLocation": {"uri": uri}, "region": {"startLine": located.line}}
    return {
        "ruleId": located.finding.rule,
        "level": located.finding.severity,
        "message": {"text": subject + located.finding.message},
        "locations": [{"physicalLocation": place}],
    }
