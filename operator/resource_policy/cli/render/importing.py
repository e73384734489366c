"""Imported policies as YAML, with the steps that follow as comments."""

import sys

from resource_policy.cli.render.terminal import say
from resource_policy.commands.importing import Imported
from resource_policy.core.model.findings import plural
from resource_policy.files.yaml.dumping import dumped
from resource_policy.kube.load.scope import NamespaceScope


def print_import(result: Imported, scope: NamespaceScope) -> None:
    notes = result.notes
    if not result.policies:
        where = "any namespace" if scope.everywhere else scope.title
        nothing = f"There is no {'other ' if notes else ''}LimitRange or ResourceQuota to import"
        for note in (*notes, f"{nothing} in {where}."):
            say(note, "yellow", error=True)
        return
    say(
        f"# This replaces {plural(sum(map(len, result.replaced.values())), 'object')} in"
        f" {plural(len(result.replaced), 'namespace')}, and selects no other namespace."
    )
    say(
        "# Check it with `resource-policy plan -f`, apply it, and then follow the steps at its end."
    )
    for note in notes:
        say(f"# {' '.join(note.split())}")
    for policy in result.policies:
        for line in dumped(
            policy, default_flow_style=None, width=100, explicit_start=True
        ).splitlines():
            say(line)
    # As one command, so that nothing is deleted unless all before it has worked.
    say("# Afterwards, run this. It deletes nothing unless the policies get ready:")
    for command in result.commands[:-1]:
        say(f"#   {command} &&")
    say(f"#   {result.commands[-1]}")
    for note in () if sys.stdout.isatty() else notes:
        say(note, "yellow", error=True)
