"""Designs a fabric from a GPU count. Start at `choice.py`.

A `Request` becomes a `Network` for each fabric wanted. `choice` finds each one's `Shape`, which is
only arithmetic, and `assembly` turns that into Switches.
"""
