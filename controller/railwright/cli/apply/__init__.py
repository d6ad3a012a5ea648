"""`apply`."""
