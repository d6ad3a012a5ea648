"""A gNMI server in front of each simulated switch."""
