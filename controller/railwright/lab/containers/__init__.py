"""Runs a fabric's virtual switches under containerlab. See docs/how-to/run-a-containerlab.md."""
