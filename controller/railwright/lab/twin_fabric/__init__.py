"""Runs a whole fabric of simulated switches from its resources."""
