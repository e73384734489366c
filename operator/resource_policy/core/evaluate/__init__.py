"""A Snapshot's findings: the only way to a verdict."""
