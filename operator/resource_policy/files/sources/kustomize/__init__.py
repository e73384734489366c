"""Kustomizations as a Source."""
