"""LimitRanges, QoS rules and pending-pod metrics from one ResourcePolicy."""

__version__ = "0.1.0"
