"""One budget for a group of namespaces: who takes what of it, and what still fits."""
