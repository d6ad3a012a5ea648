"""Makes resources from switches' own configurations. Start at `resources.py`."""
