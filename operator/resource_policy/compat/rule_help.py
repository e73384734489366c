"""`cli.render.rule_help`, which the catalogue has replaced."""

from resource_policy.core.model.catalogue import Check

HELP = {check.value: (check.meaning, check.help) for check in Check}
OF_A_POLICY = (
    "A policy has a setting that is legal, but likely to do harm.",
    "Change the policy as the message says.",
)
