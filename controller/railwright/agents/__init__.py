"""What runs on a node: the start gate and the host agent."""
