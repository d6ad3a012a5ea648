"""Decides which switches get a change to the static configuration next."""
