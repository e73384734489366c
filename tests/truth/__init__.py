"""Answers that kube-apiserver and kube-scheduler 1.30.3 and 1.34.3 gave, one JSON object a line."""

import json
from pathlib import Path


def rows(name, version=""):
    lines = (Path(__file__).parent / f"{name}.jsonl").read_text().splitlines()
    return [row for row in map(json.loads, lines) if row["version"].startswith(f"v{version}")]


def row_id(row):
    return f"{row['name']}-{row['version']}"
