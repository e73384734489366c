"""From a container's history to its size."""
