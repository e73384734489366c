"""What can happen to a Snapshot, and the difference of two evaluations."""
