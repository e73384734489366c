"""What the operator and the commands ask of a namespace: review, preview and survey."""
