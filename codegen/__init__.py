"""Writes the manifests that are derived from code. `make generate` runs it."""
