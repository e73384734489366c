"""The operator: watches, in-memory state, the work queue, reconcilers and metrics."""
