"""Streams a fabric's counters.

`monitor` runs a `follower` for each switch, `pacer` spaces their samples out, and `collector`
exports the results to Prometheus.
"""
