"""`operator`."""
