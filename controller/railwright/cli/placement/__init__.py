"""`placement`."""
