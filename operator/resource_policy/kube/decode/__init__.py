"""From the API's JSON to slim records."""
