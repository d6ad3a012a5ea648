"""The Planner: what to write next, and who is ready. No network and no clock."""
