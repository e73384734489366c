"""What a ResourcePolicy means: selection, minimums, remedies, desired objects and status."""
