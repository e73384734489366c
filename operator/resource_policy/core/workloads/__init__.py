"""Which pods a workload makes, and what becomes of each."""
