"""Translates a simulated switch's state into Linux and FRR configuration. It does no I/O."""
