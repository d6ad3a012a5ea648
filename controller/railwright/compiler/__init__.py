"""Topology and grants in, CONFIG_DB entries out; one module per concern."""
