"""Credentials and requests."""
