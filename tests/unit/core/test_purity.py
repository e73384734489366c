import subprocess
import sys

import pytest

from tests.lab.binaries import ROOT


@pytest.mark.parametrize(("folder", "code"), [("core/policy", 1), ("api", 1), ("cli", 0)])
def test_the_linter_finds_a_clock_in_the_rules(folder, code):
    name = f"operator/resource_policy/{folder}/sample.py"
    ran = subprocess.run(
        [sys.executable, "-m", "ruff", "check", "--stdin-filename", name],
        input="from datetime import datetime\n\nprint(datetime.now())\n",
        capture_output=True,
        text=True,
        cwd=ROOT,
    )
    assert (ran.returncode, "TID251" in ran.stdout) == (code, bool(code))
