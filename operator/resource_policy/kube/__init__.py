"""Talking to a cluster: credentials, requests, and decoding objects into slim records."""
