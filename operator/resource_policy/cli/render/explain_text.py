"""Explanations as text. Each is rendered from its JSON form, so the two can't differ."""

from typing import Any

from resource_policy.cli.render.results import is_told_nowhere_else
from resource_policy.cli.render.terminal import ASK_RECOMMEND, heading, print_table, say
from resource_policy.core.model.findings import plural, some_names
from resource_policy.core.model.resources import CPU_AND_MEMORY

_POD_LEVEL = "(pod level)"
_STATES = {
    "Blocked": "Blocked",
    "QuotaBlocked": "Blocked by a quota",
    "AtRisk": "At risk",
    "QuotaAtRisk": "At risk from a quota",
    "Violating": "In breach",
}


def print_explanation(found: dict[str, Any]) -> None:
    of_object = _print_namespace if found["kind"] == "Namespace" else _print_pod
    (_print_workload if "shapes" in found else of_object)(found)


def _print_pod(pod: dict[str, Any]) -> None:
    subject = f"{pod['namespace']}/Pod/{pod['name']}"
    for kill in pod.get("oomKills", ()):
        when = f" at {kill['finishedAt']}" if kill["finishedAt"] else ""
        say(
            f'{subject}: container "{kill["container"]}" was OOMKilled {kill["message"]}',
            "red",
            bold=True,
        )
        say(f"  the last kill ended it{when}; {plural(kill['restarts'], 'restart')} in all")
    heading(f"{subject} is {pod['qosClass']}")
    for line in pod["why"]:
        say(f"  {line}")
    _print_down(pod)
    if resize := pod.get("resize"):
        say(f"  On its node it counts as {_amounts(resize['counted'])}", "yellow")
    for refusal in pod["nextPod"]["refusals"]:
        say(f"  At risk: its next pod {refusal['message']}", "red")
    _print_notes(pod)
    _print_pending(pod)
    say()
    _print_resources(pod)
    _print_policies(pod, pod.get("policiesChecked", True))
    _print_change(pod, running=bool(pod["findings"]))
    say()
    heading("Under pressure")
    pressure = pod["pressure"]
    scores = ", ".join(
        f"{name} {'3 to 999, lower for a larger memory request' if score is None else score}"
        for name, score in pressure["oomScoreAdj"].items()
    )
    say(f"  CPU: {pressure['throttling']}")
    say(f"  OOM score (the kernel kills the highest first, from 1000 down to -997): {scores}")
    say(f"  Eviction: {pressure['eviction']}")


def _print_down(found: dict[str, Any]) -> None:
    for finding in (f for f in found["down"] if is_told_nowhere_else(f["rule"], f["subject"])):
        message = finding["message"]
        # A pod's own needs neither the count of pods nor its name.
        words = message.partition(": ")[2] if "shapes" not in found else f"it {message}"
        say(f"  Down [{finding['rule']}]: {words}", "red")


def _print_resources(pod: dict[str, Any]) -> None:
    defaults = {(origin.container, origin.side, origin.resource) for origin in pod["defaults"]}
    parts = pod["resources"] | ({_POD_LEVEL: pod["podResources"]} if "podResources" in pod else {})
    rows = []
    for name, sides in parts.items():
        cells = [
            [
                f"{resource} {value}{' (default)' if (name, side, resource) in defaults else ''}"
                for resource, value in sides.get(f"{side}s", {}).items()
            ]
            or ["-"]
            for side in ("request", "limit")
        ]
        rows.append([name + (" (injected)" if name in pod.get("injected", ()) else ""), *cells])
    print_table(("CONTAINER", "REQUESTS", "LIMITS"), rows)


def _print_pending(pod: dict[str, Any]) -> None:
    pending = pod["pending"]
    if pending or pod["schedulerMessage"]:
        say()
        heading(f"Pending since {pending['since']}" if pending else "Pending")
    if pending:
        say(f"  {pending['fit'] + ': ' if pending['fit'] else ''}{pending['message']}", "red")
    if pod["schedulerMessage"]:
        say(f"  the scheduler says: {pod['schedulerMessage']}")


def _print_notes(document: dict[str, Any]) -> None:
    if release := document.get("helmRelease"):
        say(f'  It belongs to the Helm release "{release}", so change it in that one\'s values.')
    for note in document["notes"]:
        say(f"  note: {note}", "yellow")


def _print_policies(found: dict[str, Any], checked: bool) -> None:
    say()
    heading("Policies")
    lines = [(p, f'"{p["name"]}" requires {p["minimum"]}') for p in found["policies"]]
    for rule in found.get("rules", ()):
        excepted = (
            f", except in {', '.join(rule['exceptContainers'])}" if rule["exceptContainers"] else ""
        )
        lines.append(
            (
                rule,
                f'"{rule["policy"]}" rule "{rule["name"]}" asks'
                f" {'; '.join(rule['asks'])}{excepted}",
            )
        )
    for entry, words in lines:
        verdict, selector = entry.get("verdict"), entry.get("podSelector")
        tail = f": {verdict}" if verdict else f", of pods with {selector}" if selector else ""
        if verdict == "unknown":
            tail += ", as the server refuses a pod that it doesn't show"
        say(f"  {words} ({entry['action']}){tail}", "red" if verdict == "violated" else None)
        for exemption in entry.get("exemptions", ()):
            who = (
                f"pods with {exemption['podSelector']}" if exemption["podSelector"] else "all pods"
            )
            say(f"    exempt: {who}{f' until {end}' if (end := exemption['expires']) else ''}")
    if not checked:
        say("  unknown, as they could not be read", "yellow")
    elif not lines:
        say("  no minimum class applies, and no rule")
    for finding in found.get("findings", ()):
        say(f"  it {finding['message']}", "red")


def _print_change(pod: dict[str, Any], running: bool = False) -> None:
    clashes = pod.get("clashes", ())
    mended = running and not any(
        f["severity"] == "error" for f in pod["nextPod"].get("findings", ())
    )
    if not (pod["change"] or clashes or mended):
        return
    say()
    heading("Smallest change")
    for edit in pod["change"]:
        value = edit["value"] or edit.get("choose", "what it needs, above 0")
        words = (
            f"remove {edit['field']}" if edit.get("remove") else f"set {edit['field']} to {value}"
        )
        where = (
            ", in its injector's settings" if edit["container"] in pod.get("injected", ()) else ""
        )
        say(f"  {edit['container'] or _POD_LEVEL}: {words}{where}")
    if any("choose" in edit and edit["field"].endswith(CPU_AND_MEMORY) for edit in pod["change"]):
        say(ASK_RECOMMEND)
    for effect in pod.get("changeEffects", ()):
        say(f"  but {effect}", "yellow")
    for clash in clashes:
        say(f"  {clash}", "red")
    for refusal in pod["changeRefusals"] if not clashes else ():
        say(f"  but then it {refusal['message']}", "yellow")
    if mended:
        say(f"  re-create the pod: today's defaults make it {pod['nextPod']['qosClass']}")


def _print_workload(found: dict[str, Any]) -> None:
    heading(
        f"{found['namespace']}/{found['kind']}/{found['name']} has {plural(found['pods'], 'pod')}"
    )
    if killed := found["oomKilledPods"]:
        say(
            f"  OOMKilled: {some_names(killed)};"
            f" `resource-policy explain pod/{killed[0]}` has more",
            "red",
        )
    _print_down(found)
    told = {_fault(finding, found) for t in found["troubles"] for finding in t["findings"]}
    down = [t for t in found["troubles"] if t["state"].endswith("Blocked")]
    said = _print_troubles(down, found, set())
    for wait in found["pending"]:
        fit = f"{wait['fit']}: " if wait["fit"] else ""
        say(f"  Pending ({some_names(wait['podNames'])}): {fit}{wait['message']}", "red")
    _print_troubles([t for t in found["troubles"] if t not in down], found, said)
    for finding in found["warnings"]:
        word, colour = (
            ("At risk", "red") if finding["severity"] == "error" else ("Warning", "yellow")
        )
        say(f"  {word}: it {finding['message']}", colour)
    _print_notes(found)
    for shape in found["shapes"]:
        say()
        fate = f"is {shape['qosClass']}" if shape["nextPod"]["admitted"] else "would be refused"
        which = f" ({plural(shape['pods'], 'pod')} like it)" if len(found["shapes"]) > 1 else ""
        heading(f"Its next pod {fate}{which}")
        for finding in (f for f in shape["nextPod"]["findings"] if _fault(f, found) not in told):
            say(f"  it {finding['message']}", "red" if finding["severity"] == "error" else "yellow")
        _print_resources(shape)
        _print_policies(shape, found["policiesChecked"])
        _print_change(shape)


def _print_troubles(
    troubles: list[dict[str, Any]], workload: dict[str, Any], said: set[object]
) -> set[object]:
    """A fault is told under the worst state that it causes."""
    for trouble in troubles:
        for finding in (f for f in trouble["findings"] if _fault(f, workload) not in said):
            of_a_pod = trouble["state"] != "Violating" and finding["container"]
            of_a_pod = of_a_pod and finding["severity"] == "error"
            subject = "its next pod" if of_a_pod else "it"
            say(f"  {_STATES[trouble['state']]}: {subject} {finding['message']}", "red")
        if words := trouble.get("serverMessage"):
            say(f"  the server says: {words}")
        said = said | {_fault(finding, workload) for finding in trouble["findings"]}
    return said


def _fault(finding: dict[str, Any], workload: dict[str, Any]) -> object:
    """The same fault has other words for a running pod than for the next."""
    keys = ["rule", "container", "policy", "policyRule", "quota", "resource"]
    amounts = tuple(finding.get("gaps", {}).items()) if len(workload["shapes"]) > 1 else ()
    return *map(finding.get, keys), amounts


def _print_namespace(found: dict[str, Any]) -> None:
    policies = ", ".join(f'"{name}"' for name in found["selectedBy"]) or "no policy"
    heading(
        f"Namespace {found['name']}"
        + (f" is selected by {policies}" if found["policiesChecked"] else "")
    )
    _print_notes(found)
    for limit_range in found["limitRanges"]:
        say()
        heading(f'LimitRange "{limit_range["name"]}"{_from(limit_range)}')
        for item in limit_range["limits"]:
            for field in (field for field in item if field != "type"):
                say(f"  {item['type']} {field}: {_amounts(item[field])}")
    _print_policies(found, found["policiesChecked"])
    bare = found["bareContainer"]
    (sides,) = bare["resources"].values()
    say()
    heading("A container that sets nothing")
    say(
        f"  gets requests: {_amounts(sides.get('requests', {}))}; limits:"
        f" {_amounts(sides.get('limits', {}))}"
    )
    say(f"  and its pod is {bare['qosClass'] if bare['admitted'] else 'refused'}")
    for finding in bare["findings"]:
        say(f"  it {finding['message']}", "yellow")
    if found["quotas"]:
        say()
        heading("Quotas")
        rows = [
            (
                q["name"] + _from(q),
                q["resource"] + "".join(f" [{scope}]" for scope in q["scopes"]),
                q["used"] or "?",
                q["hard"],
                q["left"] or "?",
            )
            for q in found["quotas"]
        ]
        print_table(("QUOTA", "RESOURCE", "USED", "HARD", "LEFT"), rows)
    if budget := found.get("budget"):
        _print_budget(budget, [q for q in found["quotas"] if "share" in q])
    for later in found.get("quotaLater", ()):
        say(f"From {later['time']}, when an override expires: {_amounts(later['hard'])}", "yellow")


_BUDGET_ROWS = {
    "reservedElsewhere": "reserved for the others, and unused",
    "heldElsewhere": "held for their pods that are being replaced",
    "reserved": "reserved for this namespace",
    "max": "this namespace's max",
}
_LIMITED_BY = {
    "total": "what is left of the group's {hard}",
    "reserved": "what is left of its reservation of {reserved}, as the others have taken the rest",
    "max": "what is left of its max of {max}",
    "otherQuota": "what is left in another of its ResourceQuotas",
    "share": "what is left of the {share} that its own ResourceQuota allows for now",
}


def _print_budget(budget: dict[str, Any], lines: list[dict[str, Any]]) -> None:
    say()
    heading(
        f"The policy's quota is shared by the namespaces with {budget['label']}={budget['group']}"
    )
    keys = [line["resource"] for line in lines]
    others = (
        "used by the others" if budget["namespaces"] else "used, reserved or held for the others"
    )
    rows = [
        ["used here", *(line["usedHere"] for line in lines)],
        [others, *(budget["elsewhere"].get(key, "-") for key in keys)],
    ]
    for field, words in _BUDGET_ROWS.items():
        blank = (None,) if field == "max" else (None, "0")
        if any(line[field] not in blank for line in lines):
            rows.append([words, *(line[field] or "-" for line in lines)])
    members = budget["namespaces"] or ()
    rows += ([f"wanted in {m['name']}", *(m["wanted"].get(k, "-") for k in keys)] for m in members)
    print_table(("", *keys), rows)
    for line in (line for line in lines if line["left"] is not None):
        why = _LIMITED_BY[line["limitedBy"]].format_map(line)
        say(f"It can still get {line['left']} of {line['resource']}: {why}.")


def _from(found: dict[str, Any]) -> str:
    return f', from policy "{found["policy"]}"' if found["policy"] else ""


def _amounts(values: dict[str, str]) -> str:
    return ", ".join(f"{name} {value}" for name, value in values.items()) or "none"
