"""Loading a Snapshot from a cluster."""
