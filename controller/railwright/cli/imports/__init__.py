"""`imports`."""
