"""The server's, the nodes' and the policies' rules, applied to whole workloads."""
