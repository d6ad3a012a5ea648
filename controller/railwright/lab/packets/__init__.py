"""Simulated switches that forward real packets. See docs/reference/packet-lab.md."""
