"""Errors, message helpers and worker processes, which every package may use."""
