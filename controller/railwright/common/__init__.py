"""Errors and message helpers that every package uses."""
