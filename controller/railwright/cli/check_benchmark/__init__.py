"""`check-benchmark`."""
