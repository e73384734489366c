"""What `check` and `fix` print."""
