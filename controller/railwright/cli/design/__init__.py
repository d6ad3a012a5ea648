"""`design`."""
