"""`resource-policy import`: policies that say what today's LimitRanges and quotas say."""

import sys
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

from resource_policy.api import names
from resource_policy.cli.render.terminal import say
from resource_policy.core.changes.handover import LIMIT_RANGE, QUOTA
from resource_policy.core.evaluate.world import World
from resource_policy.core.importers.built_in import Taken, policies_for, take_over
from resource_policy.core.model.findings import plural, some_names
from resource_policy.core.policy.warnings.policies import MANY_POLICIES
from resource_policy.files.yaml.dumping import dumped
from resource_policy.kube.decode import kinds
from resource_policy.kube.decode.managers import Managers
from resource_policy.kube.load.cluster import Connection, connect

_STEM = "imported"
_Managers = Mapping[str, Managers]


def import_policies(connection: Connection, namespace: str | None, everywhere: bool) -> int:
    now, managers = datetime.now(UTC), {LIMIT_RANGE: Managers(), QUOTA: Managers()}
    with connect(connection) as cluster:
        namespace = None if everywhere else namespace or connection.credentials.namespace()
        homes, existing = cluster.namespaces(namespace), cluster.policies()
        ranges = cluster.reader.list(kinds.LIMIT_RANGES, namespace, managers[LIMIT_RANGE])
        quotas = cluster.reader.list(kinds.QUOTAS, namespace, managers[QUOTA])
    taken = {
        name: take_over(World(home, existing, now, ranges.get(name, {}), quotas.get(name, {})))
        for name, home in sorted(homes.items())
        if not home.terminating
    }
    policies = policies_for(taken, f"{_STEM}-{namespace}" if namespace else _STEM, existing)
    notes = [*(note.message for note in cluster.notes), *_notes(taken, managers)]
    if not policies:
        where = f"namespace {namespace}" if namespace else "any namespace"
        nothing = f"There is no {'other ' if notes else ''}LimitRange or ResourceQuota to import"
        for note in (*notes, f"{nothing} in {where}."):
            say(note, "yellow", error=True)
        return 0
    moved = [found for found in taken.values() if found.replaced]
    say(
        f"# This replaces {plural(sum(len(found.replaced) for found in moved), 'object')} in"
        f" {plural(len(moved), 'namespace')}, and selects no other namespace."
    )
    say(
        "# Check it with `resource-policy plan -f`, apply it, and then follow the steps at its end."
    )
    for note in notes:
        say(f"# {' '.join(note.split())}")
    for policy in policies:
        if len(policies) >= MANY_POLICIES:
            policy["metadata"]["labels"] = {names.ADMISSION_LABEL: "none"}
        text = dumped(policy, default_flow_style=None, width=100, explicit_start=True)
        for line in text.splitlines():
            say(line)
    for line in _steps(taken, managers, [policy["metadata"]["name"] for policy in policies]):
        say(f"# {line}")
    for note in () if sys.stdout.isatty() else notes:
        say(note, "yellow", error=True)
    return 0


def _notes(taken: Mapping[str, Taken], managers: _Managers) -> Iterator[str]:
    """Each once, with all its namespaces."""
    homes: dict[tuple[str, str], list[str]] = {}
    for home, found in taken.items():
        for (kind, name), why in found.left:
            homes.setdefault((f"Not imported: {kind}/{name}", f"stays: {why}"), []).append(home)
        for kind, name in found.replaced:
            if manager := managers[kind].found.get((home, name)):
                advice = f"is kept by {manager}, which would put it back; remove it there"
                homes.setdefault((f"Careful: {kind}/{name}", advice), []).append(home)
    for (what, words), found_in in homes.items():
        yield f"{what} in {some_names(found_in, len(found_in))} {words}."


def _steps(taken: Mapping[str, Taken], managers: _Managers, policies: list[str]) -> Iterator[str]:
    """As one command, so that nothing is deleted unless all before it has worked."""
    *first, last = _commands(taken, managers, policies)
    yield "Afterwards, run this. It deletes nothing unless the policies get ready:"
    yield from (f"  {command} &&" for command in first)
    yield f"  {last}"


def _commands(
    taken: Mapping[str, Taken], managers: _Managers, policies: list[str]
) -> Iterator[str]:
    replaced = {home: found.replaced for home, found in taken.items()}
    for home, objects in replaced.items():
        if own := [f"{kind}/{name}" for kind, name in objects if name == names.OWNED]:
            label = f"{names.MANAGED_BY_LABEL}={names.OPERATOR}"
            yield f"kubectl label --overwrite -n {home} {' '.join(own)} {label}"
    listed = " ".join(f"{names.SHORT_NAME}/{name}" for name in policies)
    yield f"kubectl wait --for=condition=Ready --timeout=10m {listed}"
    for home, objects in replaced.items():
        unkept = (o for o in objects if (home, o[1]) not in managers[o[0]].found)
        if old := [f"{kind}/{name}" for kind, name in unkept if name != names.OWNED]:
            yield f"kubectl delete -n {home} {' '.join(old)}"
