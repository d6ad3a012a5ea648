"""Reads benchmark logs (`log.py`), and sets a run against the prediction (`comparison.py`)."""
