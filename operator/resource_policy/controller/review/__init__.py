"""Keeping each namespace's review up to date."""
