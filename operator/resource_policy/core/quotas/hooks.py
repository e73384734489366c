"""When Helm and Argo CD run a hook, and what is there beside it."""

from collections.abc import Mapping, Sequence

from resource_policy.core.model.details import Hook
from resource_policy.core.quotas.loads import Charges, Load, add_charges

_OUTSIDE_A_RELEASE = {"pre-install", "post-delete"}


def hook_of(kind: str, annotations: Mapping[str, object]) -> Hook | None:
    """Other kinds don't finish, so as hooks they stay like any workload."""

    def listed(key: str) -> set[str]:
        return {word.strip() for word in str(annotations.get(key) or "").split(",")} - {""}

    if kind not in ("Job", "Pod"):
        return None
    if phases := listed("argocd.argoproj.io/hook"):
        wave = annotations.get("argocd.argoproj.io/sync-wave", 0)
        return Hook(tuple(sorted(f"{phase} {wave}" for phase in phases)), phases == {"PostDelete"})
    events = listed("helm.sh/hook")
    return Hook(alone=events <= _OUTSIDE_A_RELEASE) if events else None


def take_turns(loads: Sequence[tuple[Load, Hook | None, str]]) -> None:
    """Gives each hook its turn. Each load comes with its chart's name, which may be empty."""
    charts: dict[str, Charges] = {}
    waves: dict[str, Charges] = {}
    for load, hook, chart in loads:
        if hook is None and not load.occasional:
            add_charges(charts.setdefault(chart, {}), load.wanted)
        for wave in hook.wave if hook else ():
            add_charges(waves.setdefault(wave, {}), load.wanted)
    for load, hook, chart in loads:
        if hook:
            together = [load.wanted, *(waves[wave] for wave in hook.wave)]
            load.turn = {
                line: max(w[line] for w in together) - n for line, n in load.wanted.items()
            }
            add_charges(load.turn, charts.get(chart, {}), -hook.alone)
