import pytest

from resource_policy.kube.client.proxies import proxy_for


@pytest.mark.parametrize(
    ("server", "no_proxy", "configured", "proxy"),
    [
        ("https://api.example.com", "", None, "http://proxy.example.com:3128"),
        ("https://api.example.com", "other.org,.example.com", None, None),
        ("https://api.example.com", "*.example.com", None, None),
        ("https://example.com", "*.example.com", None, "http://proxy.example.com:3128"),
        ("https://192.0.2.7:6443", "192.0.2.0/24", None, None),
        ("https://api.example.com", "*", "http://own.example.com", "http://own.example.com"),
        ("https://localhost:6443", "", None, None),
        ("https://[::1]:6443", "", None, None),
        ("http://api.example.com", "", None, None),
    ],
)
def test_which_proxy_is_chosen(monkeypatch, server, no_proxy, configured, proxy):
    for name, value in (
        ("https_proxy", "proxy.example.com:3128"),
        ("http_proxy", ""),
        ("no_proxy", no_proxy),
    ):
        monkeypatch.setenv(name, value)
    assert proxy_for(server, configured) == proxy
