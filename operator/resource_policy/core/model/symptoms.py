"""What the status of a pod or a controller shows to be wrong with it."""

from typing import Literal

from msgspec import Struct

SymptomKind = Literal["evicted", "failed", "resize", "queued", "stopped", "starting"]
STARTING_SECONDS = 300
"""How long a pod may take to be ready, or a controller to make one."""


class Symptom(Struct, frozen=True, gc=False, kw_only=True):
    kind: SymptomKind
    """A "failed" pod was ended or turned away by its node. A "stopped" one is live, and doesn't
    run for a stated cause. For a "starting" one, only time can tell."""
    reason: str = ""
    """Kubernetes' own word, such as CrashLoopBackOff."""
    words: str = ""
    since: float = 0
