"""Policies that are legal but harmful."""
