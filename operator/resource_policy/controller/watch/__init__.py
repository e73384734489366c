"""From the API server to memory: kopf's handlers, the list adapter, and the state."""
