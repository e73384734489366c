"""From documents to linted objects, and from those to a Snapshot."""
