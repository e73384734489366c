"""Reaching the cluster that kubectl reaches, as the user that it would be."""

import contextlib
import json
import os
import select
import socket
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.commands import cli
from tests.lab.cluster import Cluster
from tests.lab.gateway import Gateway
from tests.lab.operator import COMMAND, Operator
from tests.lab.processes import free_port, isolated_environment

ALLOWING = "credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist: [%s]"
PLUGIN = """\
import json, pathlib, sys
with pathlib.Path(sys.argv[1]).open("a") as runs:
    runs.write("x")
print("log in at example.com", file=sys.stderr)
status = {"token": sys.argv[2], "expirationTimestamp": sys.argv[3], "clientKeyData": None}
head = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential"}
print(json.dumps(head | {"status": status}))
sys.exit(sys.argv[2] == "fail")
"""


@pytest.fixture(scope="module")
def cluster():
    with Cluster(controllers=False, scheduler=False) as cluster:
        yield cluster


def config(cluster, name, user=None, current=True, **server):
    file = cluster.write_kubeconfig(name, user or {"token": cluster.tokens["admin"]})
    found = json.loads(file.read_text().replace('"lab"', f'"{name}"'))
    found["clusters"][0]["cluster"] |= server
    file.write_text(json.dumps(found | ({} if current else {"current-context": ""})))
    return file


def both(cluster, *files, flags=(), **environment):
    """What kubectl makes of them, and what `report` does."""
    env = isolated_environment(
        KUBECONFIG=os.pathsep.join(map(str, files)), NO_PROXY="", no_proxy="", **environment
    )
    commands = (
        [cluster.bin / "kubectl", f"--cache-dir={cluster.folder}/cache", "get", "pods"],
        [COMMAND, "report"],
    )
    kubectl, ours = (
        subprocess.run(
            [*c, *flags], env=env, capture_output=True, text=True, stdin=subprocess.DEVNULL
        )
        for c in commands
    )
    assert "Traceback" not in ours.stderr and ours.returncode in (0, 2)
    return kubectl.returncode == 0, ours


def test_the_first_current_context_counts(cluster):
    good, bad = config(cluster, "good"), config(cluster, "bad", {"token": "wrong"})
    (empty := cluster.folder / "empty").touch()
    works, ours = both(cluster, empty, config(cluster, "none", current=False), good, bad)
    assert works and ours.stdout.startswith("Context: good\n")
    works, ours = both(cluster, bad, good)
    assert not works and "refused the credentials" in ours.stderr


def test_impersonation_gives_no_more_rights_than_were_asked_for(cluster):
    admin = {"token": cluster.tokens["admin"]}
    for file, flags, allowed in (
        (config(cluster, "as", admin | {"as": "nobody"}), [], False),
        (config(cluster, "plain"), ["--as=nobody"], False),
        (
            config(
                cluster, "groups", admin | {"as": "nobody", "as-groups": ["a", "system:masters"]}
            ),
            [],
            True,
        ),
    ):
        works, ours = both(cluster, file, flags=flags)
        assert (works, ours.returncode == 0, '"nobody"' in ours.stderr) == (
            allowed,
            allowed,
            not allowed,
        )


def plugin(cluster, name, *arguments, command=sys.executable):
    runs = cluster.folder / f"{name}.runs"
    settings = {
        "apiVersion": "client.authentication.k8s.io/v1",
        "interactiveMode": "Never",
        "command": command,
        "args": ["-c", PLUGIN, str(runs), *arguments],
    }
    return config(cluster, name, {"exec": settings}), runs


def test_a_plugin_runs_once_until_its_token_expires_and_is_heard(cluster):
    soon = (datetime.now(UTC) + timedelta(minutes=2)).isoformat()
    file, runs = plugin(cluster, "fresh", cluster.tokens["admin"], soon)
    works, ours = both(cluster, file)
    assert (works, ours.returncode, ours.stderr, runs.read_text()) == (
        True,
        0,
        "log in at example.com\n",
        "xx",
    )
    file, runs = plugin(cluster, "stale", cluster.tokens["admin"], "2001-01-01T00:00:00Z")
    assert both(cluster, file)[1].returncode == 0 and len(runs.read_text()) > 10


@pytest.mark.parametrize(
    ("command", "cause"),
    [(sys.executable, "failed with exit code 1"), ("no-such-plugin", "can't run the plugin")],
)
def test_a_plugin_that_fails_or_is_missing_is_an_error(cluster, command, cause):
    works, ours = both(
        cluster, plugin(cluster, "broken", "fail", "2999-01-01T00:00:00Z", command=command)[0]
    )
    assert (
        (works, ours.returncode) == (False, 2)
        and cause in ours.stderr
        and "anonymous" not in ours.stderr
    )


@pytest.mark.parametrize(
    ("preference", "refusal"),
    [
        ("credentialPluginPolicy: AllowAll", None),
        ("aliases: []\n---\n", None),
        ("credentialPluginPolicy: DenyAll", "credentialPluginPolicy in"),
        (ALLOWING % "command: other", "credentialPluginAllowlist in"),
        (ALLOWING % f"command: {sys.executable}", None),
        (ALLOWING % f"name: {sys.executable}", None),
        ("credentialPluginPolicy: denyall", "can't read the kuberc"),
    ],
)
def test_a_plugin_runs_only_if_the_kuberc_allows_it(cluster, tmp_path, preference, refusal):
    (kuberc := tmp_path / ".kube/kuberc").parent.mkdir()
    kuberc.write_text(f"apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\n{preference}")
    file, runs = plugin(cluster, tmp_path.name, cluster.tokens["admin"], "2999-01-01T00:00:00Z")
    for place in ({"KUBERC": str(kuberc)}, {"KUBERC": "", "HOME": str(tmp_path)}):
        environment = isolated_environment(KUBECONFIG=str(file), **place)
        ran = subprocess.run([COMMAND, "report"], env=environment, capture_output=True, text=True)
        assert (ran.returncode, runs.exists()) == ((2, False) if refusal else (0, True))
        assert (refusal or "") in ran.stderr and ran.stderr.count("\n") == 1


class Tunnel(BaseHTTPRequestHandler):
    """An HTTP proxy that leads only to the lab, for user "me" with password "p@ss"."""

    def do_CONNECT(self):
        allowed = self.headers["Proxy-Authorization"] == "Basic bWU6cEBzcw=="
        self.server.seen.append(allowed)
        self.send_response(200 if allowed else 407)
        self.end_headers()
        with socket.create_connection(self.server.target) as far, contextlib.suppress(OSError):
            other = {far: self.connection, self.connection: far}
            while allowed and (
                data := (ready := select.select(list(other), [], [])[0][0]).recv(65536)
            ):
                other[ready].sendall(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def tunnel(cluster):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Tunnel)
    server.seen, server.target = [], ("127.0.0.1", int(cluster.server.rpartition(":")[2]))
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    yield f"127.0.0.1:{server.server_port}", server.seen
    server.shutdown()
    server.server_close()


def test_proxy_url_is_used_with_its_credentials_and_the_environments_not_for_loopback(
    cluster, tunnel
):
    address, seen = tunnel
    works, ours = both(cluster, config(cluster, "direct"), HTTPS_PROXY=f"http://{address}")
    assert (works, ours.returncode, seen) == (True, 0, [])
    file = config(cluster, "proxied", **{"proxy-url": f"http://me:p%40ss@{address}"})
    works, ours = both(cluster, file)
    assert (works, ours.returncode, set(seen)) == (True, 0, {True})
    works, ours = both(
        cluster, config(cluster, "refused", **{"proxy-url": f"http://me:secret@{address}"})
    )
    assert (works, ours.returncode, ours.stderr.count("\n")) == (
        False,
        2,
        1,
    ) and "secret" not in ours.stderr

    cluster.install()
    seen.clear()
    Operator(cluster, f"--kubeconfig={file}").wait_until_ready()
    assert len(seen) > 10 and all(seen)


def test_a_socks_proxy_gets_one_line(cluster):
    _, ours = both(
        cluster, config(cluster, "socks", **{"proxy-url": f"socks5://127.0.0.1:{free_port()}"})
    )
    assert (ours.returncode, ours.stderr.count("\n")) == (
        2,
        1,
    ) and "socks5 proxy is not supported" in ours.stderr


def test_a_token_file_beats_a_token_and_a_certificate_spares_the_plugin(cluster):
    (cluster.folder / "admin.token").write_text(cluster.tokens["admin"] + "\n")
    works, ours = both(
        cluster, config(cluster, "file", {"token": "old", "tokenFile": "admin.token"})
    )
    assert works and ours.returncode == 0
    file, runs = plugin(cluster, "spared", "fail", "2999-01-01T00:00:00Z")
    found = json.loads(file.read_text())
    pair = {
        "client-certificate": str(cluster.ca),
        "client-key": str(cluster.ca.with_suffix(".key")),
    }
    found["users"][0]["user"] |= pair
    file.write_text(json.dumps(found))
    assert "plugin" not in both(cluster, file)[1].stderr and not runs.exists()


def test_a_busy_server_is_asked_again_and_for_gzip(cluster):
    gateway = Gateway(cluster, cluster.server, prefix="")
    gateway.script = [(429, {"Retry-After": "1"}, b""), (503, {"Retry-After": "1"}, b"")]
    file = config(cluster, "busy", server=gateway.url)
    ran = cli("report", "--kubeconfig", file)
    gateway.close()
    assert ran.code == 0 and not gateway.script
    assert {headers["Accept-Encoding"] for _, headers, _ in gateway.requests} == {"gzip"}
