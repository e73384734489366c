"""Whether a finding that was accepted once has got worse since."""

from msgspec import Struct

from resource_policy.core.model.findings import Finding


class Accepted(Struct, rename="camel"):
    """A finding as `check -o json` recorded it."""

    rule: str
    message: str = ""
    container: str | None = None
    field: str | None = None
    policy: str | None = None
    policy_rule: str | None = None
    quota: str | None = None
    gaps: dict[str, int | None] | None = None
    severity: str = "error"
    action: str | None = None

    def covers(self, new: Finding) -> bool:
        """A missing value is the worst."""
        # A baseline that has no `action` says it only in the message.
        denied = self.action == "Deny" if self.action else "refuses it" in self.message
        graver = (self.severity, new.severity) == ("warning", "error")
        if graver or (new.action == "Deny" and not denied):
            return False
        if (gaps := self.gaps) is None:
            return self.field == new.field
        return all(
            key in gaps and ((was := gaps[key]) is None or (gap is not None and gap <= was))
            for key, gap in new.gaps
        )
