"""LimitRanges, QoS rules and pending-pod metrics from one ResourcePolicy."""

from resource_policy import compat

__version__ = "0.1.0"

compat.install()
