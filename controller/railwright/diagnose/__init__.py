"""Explains why a job is slow, from the configuration, state and counters of its switches.

Start at `diagnosis.py`, which runs a module for each kind of cause. `benchmarks/` reads test logs.
"""
