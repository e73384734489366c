"""Users' files: finding, parsing and linting them."""
