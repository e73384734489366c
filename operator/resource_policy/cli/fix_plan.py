"""What `fix` means to do to one workload."""

import dataclasses

from resource_policy.commands.offline import Judged
from resource_policy.core.policy.remedy.edits import Edit
from resource_policy.core.sizing.applying import Sizing
from resource_policy.core.workloads.assessment import NextPod
from resource_policy.core.workloads.mending import Mending
from resource_policy.files.manifests.intents import Intent


@dataclasses.dataclass(eq=False)
class Plan:
    judged: Judged
    pod: NextPod
    mending: Mending
    intent: Intent
    where: str
    """Its file and line, and its title."""
    refused: dict[str, str] = dataclasses.field(default_factory=dict)
    """By part, why its edits are not made."""
    sizing: Sizing | None = None

    @property
    def made(self) -> list[Edit]:
        return [edit for edit in self.mending.edits if edit.part.name not in self.refused]
