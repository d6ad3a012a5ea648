"""Talking to one switch."""
