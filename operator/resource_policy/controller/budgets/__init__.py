"""Shared budgets: the gate, the accounts that it goes by, and what the groups are told."""
