"""Helm charts as a Source."""
