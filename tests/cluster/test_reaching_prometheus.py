"""Getting through to a Prometheus, and what is said when that fails."""

import base64

import pytest

from tests.lab.gateway import PREFIX, Gateway
from tests.lab.history import HOUR, Store, used
from tests.lab.objects import namespace, pod
from tests.lab.processes import free_port

HOME, SECRET = "measured", "s3cret-w0rd"


@pytest.fixture(scope="module")
def store(cluster):
    cluster.api.create(namespace(HOME))
    cluster.api.create(pod(HOME, "p"))
    with Store(cluster, used(HOME, "p", 0.1, 200, HOUR)) as found:
        yield found
    cluster.api.delete("pods", HOME)


@pytest.fixture
def gateway(cluster, store):
    found = Gateway(cluster, store.url)
    yield found
    found.close()


def ask(lab, *flags):
    ran = lab.cli("recommend", "-n", HOME, *flags)
    assert SECRET not in ran.out + ran.err
    return ran


def test_a_prefix_a_query_headers_a_token_and_a_ca_work_from_flags_or_variables(
    lab, gateway, tmp_path, monkeypatch
):
    (token := tmp_path / "token").write_text(f"{SECRET}\r\n", encoding="utf-16")
    gateway.script = [(429, {"Retry-After": "0"}, b"slow down")] * 2
    flags = ("--prometheus-ca", gateway.ca, "--prometheus-header", "X-Scope-OrgID: a b")
    url = f"{gateway.url}/?extra=1"
    assert "110m" in ask(lab, "--prometheus", url, "--prometheus-token-file", token, *flags).out
    for path, headers, _ in gateway.requests:
        assert path.removeprefix(f"{PREFIX}/api/v1/") in ("query?extra=1", "query_range?extra=1")
        assert (headers["Authorization"], headers["X-Scope-Orgid"]) == (f"Bearer {SECRET}", "a b")
    for name, value in {"": gateway.url, "_CA": gateway.ca, "_HEADER": "A: 1 2\nB: 3"}.items():
        monkeypatch.setenv(f"RESOURCE_POLICY_PROMETHEUS{name}", str(value))
    assert "110m" in ask(lab).out
    headers = gateway.requests[-1][1]
    assert (headers["A"], headers["B"]) == ("1 2", "3") and "Authorization" not in headers
    basic = "Basic " + base64.b64encode(f"me:{SECRET}".encode()).decode()
    inline = gateway.url.replace("//", f"//me:{SECRET}@")
    for flags in (("--prometheus", inline), ("--prometheus-login", f"me:{SECRET}")):
        assert ask(lab, *flags).code == 0 and gateway.requests[-1][1]["Authorization"] == basic


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ([(401, {}, f"bad password {SECRET}".encode())], "refused access (HTTP 401: bad password"),
        ([(302, {"Location": "/login"}, b"")], "redirects elsewhere"),
        ([(200, {}, b"<html>Grafana</html>")], "comes before /api/v1"),
        ([(404, {}, f"Cannot POST {'/x' * 30}?t={SECRET}".encode())], "?t=***"),
        ([(502, {}, b"")], "is failing (HTTP 502)"),
        ([(429, {"Retry-After": "0"}, b"")] * 7, "stays too busy"),
        ([{}, {"warnings": ["store 2 is down"]}], "partial answer (store 2 is down)"),
        ([{}, {"isPartial": True}], "partial answer"),
        ([(422, {}, b"too many samples")] * 99, "refuses even a small query"),
    ],
)
def test_each_failure_is_one_line_without_the_secret(lab, gateway, script, words):
    gateway.script = list(script)
    url = gateway.url.replace("//", f"//me:{SECRET}@")
    ran = ask(lab, "--prometheus", url, "--prometheus-ca", gateway.ca)
    assert (ran.code, ran.out) == (2, "") and words in ran.err and ran.err.count("\n") == 1
    assert len(gateway.requests) < 20


def test_a_wrong_setting_is_named(lab, store, gateway):
    for flags, words in (
        ((), "port-forward"),
        (("--prometheus", "prometheus:9090"), "write a URL"),
        (("--prometheus", f"http://me:{SECRET}/x@127.0.0.1"), "write a URL"),
        (("--prometheus", f"http://127.0.0.1:{free_port()}?key={SECRET}"), "can't be reached"),
        (("--prometheus", f"{store.url}/graph"), "comes before /api/v1"),
        (("--prometheus", gateway.url), "--prometheus-ca"),
        (("--prometheus", store.url, "--prometheus-header", SECRET), "NAME: VALUE"),
        (("--prometheus", store.url, "--prometheus-ca", __file__), "can't read a CA"),
        (("--prometheus", store.url, "--history", "2 weeks"), "such as 36h"),
        (("--prometheus", store.url, "--match", "a=~b"), "LABEL=VALUE"),
    ):
        ran = ask(lab, *flags)
        assert ran.code == 2 and words in ran.err and ran.err.count("\n") == 1
