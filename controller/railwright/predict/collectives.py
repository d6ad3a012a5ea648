"""Bus bandwidth as nccl-tests defines it, and the fixed latency of a collective."""

import math
from typing import Literal

Collective = Literal["AllReduce", "AllGather", "ReduceScatter", "AllToAll"]

PAYLOAD_SHARE = 4096 / (4096 + 82)
"""The payload's share of RoCEv2's largest packet: 392 of 400 Gb/s, as `ib_write_bw` measures."""

# Microseconds, from NCCL's own tuning model for its low-latency protocol.
_LAUNCH, _STEP_INSIDE, _STEP_BETWEEN, _TREE_STEP_BETWEEN = 4.0, 0.5, 2.7, 5.0


def bus_factor(collective: Collective, ranks: int) -> float:
    return (2 if collective == "AllReduce" else 1) * (ranks - 1) / ranks


def bus_bandwidth(collective: Collective, ranks: int, size_bytes: float, seconds: float) -> float:
    """Returns GB/s. For all-gather and reduce-scatter, the size is that of the whole array."""
    return size_bytes / seconds * bus_factor(collective, ranks) / 1e9


def latency_seconds(collective: Collective, ranks: int, domains: int, round_trip: float) -> float:
    """Assumes NCCL's fastest algorithm. `round_trip` is the longest fibre's, in seconds."""
    ring = (ranks - domains) * _STEP_INSIDE + (domains - 1) * _STEP_BETWEEN
    if collective == "AllToAll":
        steps, trips = _STEP_BETWEEN if domains > 1 else _STEP_INSIDE, 0.5
    elif collective == "AllReduce":
        tree = (ranks / domains - 1) * _STEP_INSIDE + math.log2(domains) * _TREE_STEP_BETWEEN
        steps, trips = 2 * min(ring, tree), 1
    else:
        steps, trips = ring, 1
    return (_LAUNCH + steps) / 1e6 + trips * round_trip
