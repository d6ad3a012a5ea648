"""Reads a cabling sheet. Start at `resources.py`."""
