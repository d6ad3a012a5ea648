"""Checks that RoCE is lossless on each port (`ports.py`), and that ECN acts before PFC."""
