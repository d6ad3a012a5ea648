"""Turns COUNTERS_DB samples into activity, congestion levels, and totals per job and tenant.

Start at `sample.py`, then `difference.py`. `congestion.py` and `attribution.py` use the result.
"""
