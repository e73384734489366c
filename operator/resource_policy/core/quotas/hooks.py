"""When Helm and Argo CD run a hook, and what is there beside it."""

from collections.abc import Mapping, Sequence

from resource_policy.core.model.details import Hook
from resource_policy.core.quotas.usage import Charges, QuotaUsage, add_charges, finished

_MOMENTS = {
    "pre-install": "install",
    **dict.fromkeys(("pre-upgrade", "pre-rollback", "PreSync"), "before"),
    **dict.fromkeys(("post-delete", "PostDelete"), "delete"),
}


def hook_of(kind: str, annotations: Mapping[str, object], has_ttl: bool = False) -> Hook | None:
    """Other kinds don't finish, so as hooks they stay like any workload."""

    def listed(key: str) -> set[str]:
        return {word.strip() for word in str(annotations.get(key) or "").split(",")} - {""}

    phases = listed("argocd.argoproj.io/hook")
    if kind not in ("Job", "Pod") or not (events := phases or listed("helm.sh/hook")):
        return None
    wave = annotations.get("argocd.argoproj.io/sync-wave", 0)
    removal = listed("helm.sh/hook-delete-policy") | listed("argocd.argoproj.io/hook-delete-policy")
    return Hook(
        moments=frozenset(_MOMENTS.get(event, "after") for event in events),
        wave=tuple(sorted(f"{phase} {wave}" for phase in phases)),
        stays=not has_ttl and removal.isdisjoint(("hook-succeeded", "HookSucceeded")),
    )


def take_turns(usages: Sequence[tuple[QuotaUsage, Hook | None, str]], live: bool = False) -> None:
    """Gives each hook its turn. Each usage comes with its chart's name, which may be empty.

    In a `live` namespace, a hook that comes before a deploy runs beside today's pods.
    """
    charts: dict[str, Charges] = {}
    waves: dict[str, Charges] = {}
    for usage, hook, chart in usages:
        if hook is None and not usage.occasional:
            add_charges(charts.setdefault(chart, {}), usage.wanted)
        for wave in hook.wave if hook else ():
            add_charges(waves.setdefault(wave, {}), usage.wanted)
    for usage, hook, chart in usages:
        if hook is None:
            continue
        together = [usage.wanted, *(waves[wave] for wave in hook.wave)]
        usage.turn = {line: max(w[line] for w in together) - n for line, n in usage.wanted.items()}
        if live and not hook.moments.isdisjoint(("install", "before")):
            usage.beside = ("before", "after") if "after" in hook.moments else ("before",)
        elif hook.alone:
            add_charges(usage.turn, charts.get(chart, {}), -1)
        if hook.stays:
            # It is in the namespace's count already, with every other hook that stays.
            usage.left_behind = {line: usage.wanted.get(line, 0) for line in finished(usage)}
            usage.turn |= {
                line: -n for line, n in usage.left_behind.items() if "after" in usage.beside
            }
