"""Follows a fabric's counters as they stream in."""
