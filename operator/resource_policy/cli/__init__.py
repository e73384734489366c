"""The command line: one module a command, manifest reading and rendering."""
