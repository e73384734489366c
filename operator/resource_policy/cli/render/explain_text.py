"""An explanation as text. It is rendered from the JSON form, so the two can't differ."""

from typing import Any

from resource_policy.cli.render.terminal import heading, print_table, say

_POD_LEVEL = "(pod level)"


def print_explanation(pod: dict[str, Any]) -> None:
    heading(f"{pod['namespace']}/Pod/{pod['name']} is {pod['qosClass']}")
    for line in pod["why"]:
        say(f"  {line}")
    for note in pod["notes"]:
        say(f"  note: {note}", "yellow")
    say()
    _print_resources(pod)
    _print_pending(pod)
    _print_policies(pod)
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


def _print_resources(pod: dict[str, Any]) -> None:
    defaults = {(origin.container, origin.side, origin.resource) for origin in pod["defaults"]}
    parts = pod["resources"] | ({_POD_LEVEL: pod["podResources"]} if "podResources" in pod else {})
    rows = []
    for name, sides in parts.items():
        cells = [
            [
                f"{resource} {value}{' (default)' * ((name, side, resource) in defaults)}"
                for resource, value in sides.get(f"{side}s", {}).items()
            ]
            or ["-"]
            for side in ("request", "limit")
        ]
        rows.append([name, *cells])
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


def _print_policies(pod: dict[str, Any]) -> None:
    say()
    heading("Policies")
    for policy in pod["policies"]:
        line = f'  "{policy["name"]}" requires {policy["minimum"]} ({policy["action"]})'
        say(f"{line}: {policy['verdict']}", "red" if policy["verdict"] == "violated" else None)
    if not pod["policies"]:
        say("  no minimum class applies")
    for refusal in pod["nextPod"]["refusals"]:
        say(f"  its next pod {refusal['message']}", "red")
    if not pod["findings"] and not pod["change"]:
        return
    say()
    heading("Smallest change")
    for edit in pod["change"]:
        value = edit["value"] or "what it needs, above 0"
        say(f"  {edit['container'] or _POD_LEVEL}: set {edit['field']} to {value}")
    for refusal in pod["changeRefusals"]:
        say(f"  but then it {refusal['message']}", "yellow")
    if not pod["change"]:
        say(f"  re-create the pod: today's defaults make it {pod['nextPod']['qosClass']}")
