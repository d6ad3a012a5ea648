"""Parses benchmark logs (`log.py`), and compares a run with the prediction (`comparison.py`)."""
