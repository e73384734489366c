"""Parsing YAML and JSON as kubectl does, and editing it in place."""
