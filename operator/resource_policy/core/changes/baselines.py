"""Whether a finding that was accepted once has got worse since."""

from msgspec import Struct

from resource_policy.core.model.findings import Finding


class Accepted(Struct, rename="camel"):
    """A finding as `check -o json` recorded it."""

    rule: str
    message: str = ""
    subject: str = ""
    container: str | None = None
    field: str | None = None
    policy: str | None = None
    policy_rule: str | None = None
    quota: str | None = None
    resource: str | None = None
    gaps: dict[str, int | None] | None = None
    objects: list[str] | None = None
    severity: str = "error"
    action: str | None = None

    def covers(self, new: Finding, of_workload: bool) -> bool:
        """For a finding of the same rule in the same place. A missing value is the worst."""
        # A baseline that has no `action` says it only in the message, and likewise the rest.
        denied = self.action == "Deny" if self.action else "refuses it" in self.message
        if (self.severity == "warning" and new.is_error) or (new.action == "Deny" and not denied):
            return False
        if not (self.subject or self.objects) and (new.key.subject or new.objects):
            if not (of_workload or self.message == new.message):
                return False
        elif self.subject != new.key.subject or not {*new.objects} <= {*(self.objects or ())}:
            return False
        if (gaps := self.gaps) is None:
            return self.field == new.field and (of_workload or self.resource == new.key.resource)
        return all(
            key in gaps and ((was := gaps[key]) is None or (gap is not None and gap <= was))
            for key, gap in new.gaps
        )
