"""What every build and render of one run has in common."""

from collections.abc import Callable
from dataclasses import dataclass

from resource_policy.core.model.snapshot import Version
from resource_policy.files.sources.helm.store import ChartStore


@dataclass(frozen=True, kw_only=True)
class Tools:
    version: Version
    charts: ChartStore
    build_options: tuple[str, ...] = ()
    helm_options: tuple[str, ...] = ()
    progress: Callable[[str], None] = lambda _: None
