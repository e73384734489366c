"""Keeps the import paths of released modules working after they have moved.

Nothing is loaded until an old path is imported.
"""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

_ROOT = "resource_policy."
# Each old module, and the modules that now hold its names.
_MOVED = {
    "cli.documents": "files.documents",
    "cli.errors": "files.errors",
    "cli.explain_text": "cli.render.explain_text",
    "cli.lint": "files.lint",
    "cli.manifests": "files.manifests files.found",
    "cli.pending": "cli.render.pending",
    "cli.plan_text": "cli.render.plan_text",
    "cli.render.patches": "compat.patches",
    "cli.results": "cli.render.results core.model.findings",
    "cli.sarif": "cli.render.sarif",
    "cli.scalars": "files.scalars",
    "cli.sources": "files.sources",
    "cli.terminal": "cli.render.terminal",
    "controller.catalog": "controller.telemetry.catalog",
    "controller.events": "controller.writes.events",
    "controller.exposition": "controller.telemetry.exposition",
    "controller.feed": "controller.watch.feed",
    "controller.handlers": "controller.watch.handlers",
    "controller.limit_ranges": "controller.writes.limit_ranges",
    "controller.logs": "controller.telemetry.logs",
    "controller.metrics": "controller.telemetry.metrics",
    "controller.oom_kills": "controller.telemetry.oom_kills",
    "controller.pod_flags": "controller.writes.pod_flags",
    "controller.queue": "controller.writes.queue",
    "controller.scheduling": "controller.telemetry.scheduling",
    "controller.server": "controller.telemetry.server",
    "controller.session": "controller.watch.session",
    "controller.state": "controller.watch.state",
    "controller.statuses": "controller.writes.statuses",
    "controller.transport": "kube.transport",
    "controller.writer": "controller.writes.writer",
    "core.admission": "core.apiserver.admission core.apiserver.versions",
    "core.assessment": "core.workloads.assessment",
    "core.bounds": "core.apiserver.bounds core.model.limits",
    "core.defaulting": "core.apiserver.defaulting core.model.limits",
    "core.desired": "core.policy.desired",
    "core.findings": "core.model.findings",
    "core.fit": "core.nodes.fit core.nodes.index",
    "core.flags": "core.policy.flags",
    "core.ownership": "core.workloads.ownership",
    "core.placement": "core.model.placement core.nodes.index",
    "core.pressure": "core.nodes.pressure",
    "core.preview": "core.workloads.preview",
    "core.qos": "core.apiserver.qos core.policy.minimum",
    "core.records": "core.model.records",
    "core.refusal": "core.apiserver.refusal",
    "core.remedy": "core.policy.remedy",
    "core.review": "core.workloads.review core.model.troubles",
    "core.scheduler": "core.nodes.scheduler",
    "core.selection": "core.policy.selection core.policy.minimum",
    "core.shape": "core.model.shape",
    "core.status": "core.policy.status",
    "core.validation": "core.apiserver.validation",
    "core.warnings": "core.policy.warnings",
    "files.rewriting": "compat.rewriting",
}


class _MovedModules:
    """A finder and loader for `sys.meta_path`."""

    def find_spec(self, fullname: str, *_: object) -> ModuleSpec | None:
        moved = fullname.startswith(_ROOT) and fullname.removeprefix(_ROOT) in _MOVED
        return ModuleSpec(fullname, self) if moved else None  # type: ignore[arg-type]

    def create_module(self, _: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        paths = _MOVED[module.__name__.removeprefix(_ROOT)].split()
        homes = [import_module(_ROOT + path) for path in paths]
        if len(homes) == 1:
            # The same object under both names, so that patching one patches the other.
            sys.modules[module.__name__] = homes[0]
            return
        for home in reversed(homes):
            vars(module).update({k: v for k, v in vars(home).items() if not k.startswith("__")})


def install() -> None:
    # First, so that a stale file from an older install can't take an old path.
    sys.meta_path.insert(0, _MovedModules())
