"""Checks links, routes and cabling across the whole fabric. Start at `checks.py`."""
