"""Sizes NCCL's buffers to keep a link busy for a whole round trip between sites.

Each channel has one buffer in flight until its receiver answers. All the ranks of a job must agree,
so the settings follow from the fabric's longest path, wherever a pod is scheduled.
"""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from railwright.topology.cabling import Cabling
from railwright.topology.claims import Claim
from railwright.topology.headroom import bytes_in_flight
from railwright.topology.longhaul import megabytes

_MIB = 1 << 20
_DEFAULT_BUFFER, _LARGEST_BUFFER = 4 * _MIB, 32 * _MIB
"""A GPU has a buffer for each channel and peer, so larger ones would crowd out the model."""
_USUAL_CHANNELS_PER_NIC, _MOST_CHANNELS = 2, 32
_STEPS, _DEFAULT_CHUNK = 8, _MIB // 8
"""NCCL divides a buffer into eight steps. A send between pipeline stages puts one chunk in each."""
_QUEUE_PAIRS = 4
_LOSSY_TIMEOUT, _MOST_RETRIES = 18, 7
"""A lost last packet stalls a job for 1.1 s, not 4.3, and seven tries still outlast a reroute."""


class Distance(NamedTuple):
    settings: dict[str, str]
    reason: str


class Buffers(NamedTuple):
    """How much data one NIC may have in flight."""

    channels: int
    ring_bytes: int
    peer_bytes: int
    """The bytes in flight to each peer of an all-to-all."""


def buffers_of(settings: Mapping[str, str], nics: int) -> Buffers:
    """Returns the limits on a node with this many NICs, under these NCCL variables."""
    channels = max(int(settings.get("NCCL_MIN_NCHANNELS", 0)) // nics, _USUAL_CHANNELS_PER_NIC)
    buffer = int(settings.get("NCCL_BUFFSIZE", _DEFAULT_BUFFER))
    chunk = int(settings.get("NCCL_P2P_NET_CHUNKSIZE", _DEFAULT_CHUNK))
    return Buffers(channels, channels * buffer, _USUAL_CHANNELS_PER_NIC * _STEPS * chunk)


def farthest(fabrics: Iterable[Cabling]) -> Distance | None:
    """Returns the settings for the longest path in these fabrics, or None if none spans sites."""
    ways = [(way, f.sites.fastest_node) for f in fabrics if (way := f.sites.longest)]
    if not ways:
        return None
    way, (speed, nics) = max(ways)
    flight = bytes_in_flight(speed, way.meters)
    per_channel = flight / _USUAL_CHANNELS_PER_NIC
    buffer = min(_doubled(_DEFAULT_BUFFER, per_channel), _LARGEST_BUFFER)
    usual = _USUAL_CHANNELS_PER_NIC * nics
    channels = max(min(math.ceil(flight / buffer) * nics, _MOST_CHANNELS), usual)
    chunk = min(_doubled(_DEFAULT_CHUNK, per_channel / _STEPS), buffer // _STEPS)
    # A queue pair hashes onto one of the few long links and stalls on any loss, so use several.
    settings = {"NCCL_IB_QPS_PER_CONNECTION": _QUEUE_PAIRS}
    if buffer > _DEFAULT_BUFFER:
        settings["NCCL_BUFFSIZE"] = buffer
    if channels > usual:
        settings["NCCL_MIN_NCHANNELS"] = channels
    if chunk > _DEFAULT_CHUNK:
        settings["NCCL_P2P_NET_CHUNKSIZE"] = chunk
    if way.is_lossy:
        settings |= {"NCCL_IB_TIMEOUT": _LOSSY_TIMEOUT, "NCCL_IB_RETRY_CNT": _MOST_RETRIES}
    window = buffer * channels / nics
    reason = (
        f"Over {way} a {speed}G NIC has {megabytes(flight)} in flight, "
        f"and these settings allow it {megabytes(window)}"
    )
    if window < flight:
        reason += f", which is {window / flight:.0%} of its speed"
    return Distance({name: str(value) for name, value in settings.items()}, reason)


def advice_for(cabling: Cabling, claim: Claim) -> str:
    """Returns advice for a job that spans sites, or an empty string for any other."""
    advice = "" if claim.standing else cabling.sites.advice(claim.ports)
    is_sized = claim.profile and claim.profile.spec.spans_sites
    if advice and not is_sized:
        return f"{advice}. NCCL is sized for the round trip only by a profile with spansSites"
    return advice


def _doubled(size: int, until: float) -> int:
    while size < until:
        size *= 2
    return size
