"""Designs a fabric from a GPU count.

A `Request` becomes a `Network` for each fabric wanted. `choice` finds each one's `Shape`, which
is only arithmetic, and `assembly` turns that into Switches.
"""
