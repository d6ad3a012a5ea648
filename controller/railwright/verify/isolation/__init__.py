"""Proves, one switch at a time, that no host reaches another owner. Start at `checks.py`."""
