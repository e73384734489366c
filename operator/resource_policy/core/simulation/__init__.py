"""Whether pods come back when nodes go, and whether new pods find a node."""
