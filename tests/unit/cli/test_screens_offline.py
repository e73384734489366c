"""What `check` and `fix` print for the examples and the cases, word for word."""

import pytest

from tests.commands import cli
from tests.lab.binaries import ROOT
from tests.screen import by_entry, compare


def found(pattern):
    return sorted(str(path.relative_to(ROOT)) for path in ROOT.glob(pattern))


EXAMPLES = "manifests/examples"
APPS = [f"{EXAMPLES}/{name}.yaml" for name in ("shop", "too-large", "unsized")]
POLICIES = [f"{EXAMPLES}/policy.yaml", *found(f"{EXAMPLES}/*/*.yaml")]
INPUTS = {
    "examples": [[policy, *APPS] for policy in POLICIES],
    "cases": [[case] for case in found("tests/cases/*.yaml")],
}


@pytest.mark.parametrize("name", INPUTS)
def test_check_and_fix_print_what_was_reviewed(name, monkeypatch):
    monkeypatch.chdir(ROOT)
    screens = []
    for files in INPUTS[name]:
        tier = "team" if "/quota/" in files[0] else "production"
        flags = *files, f"--namespace-labels=tier={tier},team=shop", "--at=2027-01-01"
        checked, fixed = cli("check", *flags, "-o", "json"), cli("fix", *flags)
        screens.append(f"$ check {files[0]}: exit code {checked.code}\n{by_entry(checked.out)}")
        screens.append(f"$ fix {files[0]}: exit code {fixed.code}\n{fixed.out}{fixed.err}")
    compare(f"json/{name}.txt", "\n".join(screens))
