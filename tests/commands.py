"""Running the command line in this process."""

import json
from dataclasses import dataclass

from typer.testing import CliRunner

from resource_policy.cli.app import app


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def cli(*arguments, stdin=None):
    """`stdin` is text, bytes, or a list of manifests."""
    if isinstance(stdin, list):
        stdin = "\n---\n".join(map(json.dumps, stdin))
    result = CliRunner().invoke(app, list(map(str, arguments)), stdin, catch_exceptions=False)
    return Ran(result.exit_code, result.stdout, result.stderr)


def check(*manifests, flags=()):
    return cli("check", "-f", "-", "-o", "json", *flags, stdin=list(manifests))


def rules(found):
    return [finding["rule"] for finding in found]
