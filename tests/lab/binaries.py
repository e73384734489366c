"""Fetching the control plane from conda-forge into a cache, without conda."""

import asyncio
import fcntl
import os
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
RELEASES = {
    "1.34": "1.34.3",
    "1.33": "1.33.4",
    "1.32": "1.32.3",
    "1.31": "1.31.4",
    "1.30": "1.30.3",
}
VERSION = os.environ.get("KUBERNETES_VERSION") or "1.34"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "resource-policy-lab"


class LabError(Exception):
    pass


def kubernetes(version=VERSION):
    if version not in RELEASES:
        raise LabError(f"KUBERNETES_VERSION is {version}; choose {' or '.join(RELEASES)}")
    release = RELEASES[version]
    packages = [f"kubernetes-server={release}", f"kubernetes-client={release}", "etcd=3.4.16"]
    return _fetch(f"kubernetes-{release}", packages)


def prometheus():
    return _fetch("prometheus-2.34.0", ["prometheus=2.34.0"]) / "prometheus"


def tool(name):
    package = {"helm": "kubernetes-helm<4", "argocd": "argocd-cli"}.get(name, name)
    return _fetch(name, [package]) / name


def _fetch(name, packages):
    prefix = CACHE / name
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / ".complete").exists():
            print(f"Fetching {name} from conda-forge into {prefix} (once)", file=sys.stderr)
            try:
                asyncio.run(_install(prefix, packages))
            except Exception as error:
                raise LabError(f"can't fetch {name} from conda-forge: {error}") from error
            (prefix / ".complete").touch()
    return prefix / "bin"


async def _install(prefix, packages):
    import rattler

    platform = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=platform)
    await rattler.install(records, prefix, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    print(tool(sys.argv[1]))
