"""`profiles`."""
