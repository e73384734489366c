"""Repositories for Flux and Argo CD, and a chart repository on loopback."""

import functools
import hashlib
import json
import shutil
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import yaml

from tests.commands import cli
from tests.lab import binaries
from tests.lab.binaries import ROOT

CASES = ROOT / "tests/cases/gitops"
POLICY = ("-f", CASES / "policy.yaml")
ADDRESS = "http://charts.invalid"


_MANIFEST = "application/vnd.oci.image.manifest.v1+json"


class _Handler(SimpleHTTPRequestHandler):
    def end_headers(self):
        if "/manifests/" in self.path:
            self.send_header("Docker-Content-Digest", self.server.digest)
        super().end_headers()

    def guess_type(self, path):
        return _MANIFEST if "/manifests/" in path else super().guess_type(path)

    def log_request(self, *_):
        self.server.asked.append(self.path)

    def log_error(self, *_):
        pass


def _push(package, home, tag):
    """As the files that an OCI registry would serve."""

    def stored(kind, data, media_type):
        digest = f"sha256:{hashlib.sha256(data).hexdigest()}"
        (home / kind).mkdir(parents=True, exist_ok=True)
        (home / kind / digest).write_bytes(data)
        return {"mediaType": media_type, "digest": digest, "size": len(data)}

    about = json.dumps({"apiVersion": "v2", "name": "web", "version": tag}).encode()
    config = stored("blobs", about, "application/vnd.cncf.helm.config.v1+json")
    layer = stored(
        "blobs", package.read_bytes(), "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
    )
    text = json.dumps({"schemaVersion": 2, "config": config, "layers": [layer]}).encode()
    digest = stored("manifests", text, _MANIFEST)["digest"]
    (home / "manifests" / tag).write_bytes(text)
    (home / "tags").mkdir()
    (home / "tags/list").write_text(json.dumps({"tags": [tag]}))
    return digest


@pytest.fixture(scope="module")
def chart_server(tmp_path_factory):
    folder, helm = tmp_path_factory.mktemp("charts"), binaries.tool("helm")
    for version in ("1.0.0", "1.2.0", "2.0.0"):
        command = [helm, "package", CASES / "web", "--version", version, "-d", folder]
        subprocess.run(command, check=True, capture_output=True, env={"HOME": str(folder)})
    subprocess.run([helm, "repo", "index", folder], check=True, env={"HOME": str(folder)})
    digest = _push(folder / "web-1.2.0.tgz", folder / "v2/charts/web", "1.2.0")
    server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(_Handler, directory=folder))
    server.asked, server.folder, server.digest = [], folder, digest
    server.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def repository(monkeypatch, tmp_path, chart_server):
    """Gives a function that copies one of the cases into it."""
    tools = (str(binaries.tool(name).parent) for name in ("helm", "kustomize"))
    monkeypatch.setenv("PATH", ":".join(tools))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "repository/.git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "repository")
    shutil.copytree(CASES / "web", "charts/web")
    chart_server.asked.clear()

    def copy(name):
        shutil.copytree(CASES / name, ".", dirs_exist_ok=True)
        for file, text in tree().items():
            Path(file).write_text(text.replace(ADDRESS, chart_server.url))

    return copy


def tree():
    return {str(file): file.read_text() for file in Path().rglob("*") if file.is_file()}


def changed_since(before):
    return sorted(file for file, text in tree().items() if before.get(file) != text)


def write(file, *documents):
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    texts = (
        one if isinstance(one, str) else yaml.safe_dump(one, sort_keys=False) for one in documents
    )
    Path(file).write_text("---\n".join(texts))


def run(command, *entries, flags=()):
    given = (word for entry in entries for word in ("--gitops", entry))
    return cli(command, *POLICY, *given, *flags)


def checked(*entries, flags=()):
    return run("check", *entries, flags=("-o", "json", *flags)).json


def mended(*entries, flags=()):
    """From a failing check to a passing one. Returns the files that were changed."""
    before = tree()
    assert (ran := run("check", *entries, flags=flags)).code == 1, ran.out + ran.err
    assert run("fix", *entries, flags=flags).out and not changed_since(before)
    assert (ran := run("fix", *entries, flags=(*flags, "--write"))).code == 0, ran.err
    assert (ran := run("check", *entries, flags=flags)).code == 0, ran.out + ran.err
    return changed_since(before)


def memory(*entries, flags=()):
    """The request and the limit of each workload's container."""
    return {
        "/".join(filter(None, (w.get("cluster"), w["namespace"], w["name"]))): tuple(
            w["resources"]["main"].get(side, {}).get("memory") for side in ("requests", "limits")
        )
        for w in checked(*entries, flags=flags)["workloads"]
    }


def places(*entries):
    findings = ((w, f) for w in checked(*entries)["workloads"] for f in w["findings"])
    return {w["name"]: f"{f['file']}:{f['line']}" for w, f in findings}


def not_followed(report):
    return [w["message"] for w in report["warnings"] if w["rule"] == "not-followed"]


def asks(amount):
    return {"resources": {"requests": {"memory": amount}}}


def manifest(api_version, kind, name, namespace=None, **fields):
    metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def deployment(name, amount="100Mi"):
    container = {"name": "main", "image": "example", **asks(amount)}
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container]}}
    return manifest(
        "apps/v1",
        "Deployment",
        name,
        spec={"selector": {"matchLabels": {"app": name}}, "template": template},
    )
