"""`cli.render.patches`, which worked out a kustomization's patches as it printed them."""

from collections.abc import Sequence

from resource_policy.cli.fix import intent_of
from resource_policy.cli.offline import Judged
from resource_policy.cli.render.edits import print_diff as print_diff
from resource_policy.cli.render.edits import print_patches, print_resources
from resource_policy.core.policy.remedy import Edit
from resource_policy.files.changes import changes_of as changes_of
from resource_policy.files.found import Manifests
from resource_policy.files.proof import prove


def print_rendered(entries: Sequence[tuple[Judged, list[Edit]]]) -> None:
    intents = [intent_of(judged.manifest, edits) for judged, edits in entries]
    print_resources(intent for intent in intents if not intent.manifest.built)
    built = [intent for intent in intents if intent.manifest.built]
    proof = prove(built, Manifests(), lambda _, __: None)
    print_patches(proof.patches)
    print_resources(dict.fromkeys(intent for intent, _ in proof.refused))
