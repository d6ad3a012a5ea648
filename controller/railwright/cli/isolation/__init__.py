"""`isolation`."""
