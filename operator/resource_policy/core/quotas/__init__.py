"""What a set of workloads is charged by quotas, and what fits."""
