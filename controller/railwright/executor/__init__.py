"""Runs the Planner's changes against switches. It decides nothing."""
