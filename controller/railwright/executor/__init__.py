"""Sends the Planner's changes to switches, and stores their state. It decides nothing."""
