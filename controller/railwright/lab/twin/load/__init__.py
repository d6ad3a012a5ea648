"""Simulates traffic through cabled switches, to drive their counters."""
