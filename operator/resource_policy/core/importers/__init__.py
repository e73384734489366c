"""Policies that say what other objects say today."""
