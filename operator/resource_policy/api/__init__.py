"""The public API: names, quantities, the ResourcePolicy models and their CRD."""
