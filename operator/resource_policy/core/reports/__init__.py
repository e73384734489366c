"""What the commands make of an evaluation beyond its findings."""
