"""The health checks, run by Argo CD's own CLI on objects that the operator has written."""

import json
import subprocess

from tests.lab import binaries
from tests.lab.objects import container_limits, limit_range
from tests.lab.processes import eventually, isolated_environment


def test_a_policy_is_progressing_then_healthy_and_degraded_in_a_conflict(lab, tmp_path):
    def health(found):
        (file := tmp_path / "object.json").write_text(json.dumps(found))
        command = [binaries.tool("argocd"), "admin", "settings", "resource-overrides", "health"]
        checks = f"--argocd-cm-path={binaries.ROOT}/manifests/argocd/argocd-cm.yaml"
        env = isolated_environment(HOME=str(tmp_path))
        ran = subprocess.run([*command, file, checks], env=env, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout.split()[1]

    def policy():
        return lab.api.get("resourcepolicies", None, "main")

    home = lab.namespace()
    lab.policy(limits=container_limits(default={"cpu": 1}))
    assert health(policy()) == "Progressing"
    lab.start()
    lab.wait_until_ready()
    applied = eventually(lambda: lab.api.get("appliedresourcepolicies", home, "resource-policy"))
    assert health(policy()) == health(applied) == "Healthy"
    taken = lab.namespace(test="not-yet")
    lab.api.create(limit_range(taken, "resource-policy", container_limits(max={"cpu": 1})))
    lab.api.patch("namespaces", None, taken, {"metadata": {"labels": lab.labels}})
    eventually(lambda: lab.conditions()["Ready"]["reason"] == "LimitRangeConflict")
    assert health(policy()) == "Degraded"
