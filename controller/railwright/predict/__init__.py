"""A flow-level model of how fast a job's collectives should run on a fabric.

Start at `predictor.py`. `results.py` has the inputs and outputs, and `scenario.py` runs one job.
"""
