"""Comparing a command's output with tests/screens/. `UPDATE_SCREENS=1` writes that anew."""

import json
import os

from tests.lab.binaries import ROOT


def compare(name, text):
    file = ROOT / "tests/screens" / name
    if os.environ.get("UPDATE_SCREENS"):
        file.parent.mkdir(exist_ok=True)
        file.write_text(text)
    assert text == file.read_text()


def by_entry(output):
    """A JSON document with a line for each entry of its lists, which keeps a diff readable."""
    lines = []
    for key, value in json.loads(output).items():
        entries = value if isinstance(value, list) and value else [value]
        lines += (f"{key}: {json.dumps(entry)}\n" for entry in entries)
    return "".join(lines)
