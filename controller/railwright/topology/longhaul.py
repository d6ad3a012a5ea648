"""Whether a link between sites can be lossless, from its length, its speed and the platform."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from railwright.api.platform import Buffers, PlatformSpec
from railwright.topology.headroom import bytes_in_flight, headroom, long_headroom, reserved_room
from railwright.topology.platforms import built_in

LONGEST_LOSSLESS_METERS = 120_000
"""The longest row that any vendor publishes."""

Outcome = Literal["Lossless", "NeedsDeepBuffer", "Lossy"]
Reach = Literal["campus", "metro", "regional"]


class Link(NamedTuple):
    speed_gbps: int
    lanes: int
    meters: float


@dataclass(frozen=True)
class Assessment:
    outcome: Outcome
    """`Lossy` depends only on length, so that adding a link never takes PFC from the others."""
    needed_bytes: int
    """Headroom for one port, all its lossless classes together."""
    fits: int
    """How many such links the switch could keep lossless."""
    reason: str
    alternative: str | None = None
    """With `NeedsDeepBuffer`, a built-in hwsku that holds them all, if there is one."""


def reach(meters: float) -> Reach:
    if meters <= 10_000:
        return "campus"
    return "metro" if meters <= LONGEST_LOSSLESS_METERS else "regional"


def distance(meters: float) -> str:
    return f"{meters / 1000:g} km" if meters >= 1000 else f"{meters:g} m"


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.{1 if size < 1e8 else 0}f} MB"


def is_beyond_pfc(platform: PlatformSpec, meters: float) -> bool:
    """Whether a link is longer than every published headroom row and all of the Platform's."""
    rows = platform.buffers.headroom
    return meters > LONGEST_LOSSLESS_METERS and all(row.cable_meters < meters for row in rows)


def judge(
    platform: PlatformSpec, link: Link, *, links: int = 1, groups: int = 1, taken: int = 0
) -> Assessment:
    """Assesses `links` such links on a switch whose other ports use `taken` (see `taken_by`).

    A congested site pauses all its long links at once, so they cannot share headroom.
    """
    needed, fits, figures = _measure(platform, link, groups, taken)
    subject = f"{distance(link.meters)} at {link.speed_gbps}G"
    if groups and is_beyond_pfc(platform, link.meters):
        flight = megabytes(bytes_in_flight(link.speed_gbps, link.meters))
        reason = (
            f"{subject} has {flight} in flight, and no vendor gives headroom past "
            f"{distance(LONGEST_LOSSLESS_METERS)}, so it runs lossy with ECN"
        )
        return Assessment("Lossy", needed, 0, reason)
    if fits >= links:
        return Assessment("Lossless", needed, fits, f"{subject} {figures}")
    deep = {
        hwsku: _measure(other, link, groups, taken)[1]
        for hwsku, other in built_in().items()
        if other.voq and hwsku != platform.hwsku
    }
    enough = (hwsku for hwsku in deep if deep[hwsku] >= links)
    best = max(enough, key=deep.__getitem__, default=None)
    reason = f"{subject} {figures}" + f", not {links}" * bool(fits)
    return Assessment("NeedsDeepBuffer", needed, fits, reason, best)


def taken_by(platform: PlatformSpec, link: Link, *, groups: int = 1, is_long: bool = False) -> int:
    """Returns the buffer that one lossless port uses. Ports within a site share a headroom pool."""
    buffers = platform.buffers
    shared = bool(_headroom_pool(buffers))
    rule = long_headroom if is_long else headroom
    row = rule(buffers, *link, shared=shared)
    if row is None:
        return 0
    if not shared:
        return groups * row.size
    return math.ceil(groups * row.xoff / (1 if is_long else buffers.oversubscription))


def _measure(platform: PlatformSpec, link: Link, groups: int, taken: int) -> tuple[int, int, str]:
    """Returns the bytes needed, how many links fit, and the same in words."""
    buffers, hwsku, ports = platform.buffers, platform.hwsku, len(platform.ports)
    whole = _room(buffers)
    room = max(whole - taken, 0)
    if not groups:
        return 0, ports, "needs no headroom, as no class is lossless"
    row = long_headroom(buffers, *link, shared=bool(_headroom_pool(buffers)))
    if row is None:
        least = groups * math.ceil(bytes_in_flight(link.speed_gbps, link.meters))
        words = f"needs over {megabytes(least)} of headroom, and {hwsku} has no row for that speed"
        return least, 0, words
    needed = groups * row.xoff
    needs = f"needs {megabytes(needed)} of headroom a port"
    needs += f" for {groups} lossless classes" * (groups > 1)
    cap = buffers.formula.port_shared_bytes if buffers.formula else None
    if cap and needed > cap:
        return needed, 0, f"{needs}, and {hwsku} allows a port {megabytes(cap)}"
    if not whole:
        return needed, ports, f"{needs}, to be checked against the switch's own pools"
    each = taken_by(platform, link, groups=groups, is_long=True)
    fits = min(room // each, ports)
    has = f"{hwsku} has {megabytes(room)}" + " left by its other ports" * bool(taken)
    return needed, fits, f"{needs}, and {has}, enough for {fits or 'none'}"


def _headroom_pool(buffers: Buffers) -> int:
    return next((p.xoff or 0 for p in buffers.pools if p.name == buffers.lossless_pool), 0)


def _room(buffers: Buffers) -> int:
    sizes = {pool.name: pool.size for pool in buffers.pools}
    largest = max(sizes.values(), default=0)
    return _headroom_pool(buffers) or reserved_room(sizes.get(buffers.lossless_pool, 0), largest)
