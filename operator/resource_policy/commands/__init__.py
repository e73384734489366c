"""One function a command, from options to a typed result."""
