"""Proofs about configurations, read as a switch would read them."""
