"""Which proxy leads to an API server, by kubectl's rules."""

import base64
from ipaddress import ip_address
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies_environment

from kubernetes.client.rest import should_bypass_proxies

from resource_policy.kube.client.errors import ClusterError


def proxy_for(server: str, configured: str | None) -> str | None:
    """A kubeconfig's `proxy-url` always holds. The environment's never does for loopback."""
    url, environment = urlsplit(server), getproxies_environment()
    # A leading dot, or a star before it, stands for subdomains only.
    listed = (entry.strip().replace("*.", ".") for entry in environment.get("no", "").split(","))
    proxy, exceptions = configured, ",".join(e for e in listed if e != f".{url.hostname}")
    if not proxy and not (
        _is_loopback(url.hostname or "") or should_bypass_proxies(server, exceptions)
    ):
        proxy = environment.get(url.scheme)
    if not proxy:
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    if (scheme := urlsplit(proxy).scheme) not in ("http", "https"):
        raise ClusterError(
            f"a {scheme} proxy is not supported; use an http or https proxy, or run"
            " `kubectl proxy` and point a kubeconfig at that"
        )
    return proxy


def proxy_headers(proxy: str | None) -> dict[str, str]:
    url = urlsplit(proxy or "")
    if url.username is None:
        return {}
    login = f"{unquote(url.username)}:{unquote(url.password or '')}"
    return {"Proxy-Authorization": f"Basic {base64.b64encode(login.encode()).decode()}"}


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
