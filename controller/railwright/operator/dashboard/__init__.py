"""What the dashboard shows, read from the operator's caches, Planners and monitors."""
