"""Kubernetes' resource rules as pure functions: no network, clock or environment."""
