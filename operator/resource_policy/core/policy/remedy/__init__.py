"""Mending a pod, and saying how."""
