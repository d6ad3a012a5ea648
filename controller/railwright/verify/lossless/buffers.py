"""Checks that a port's priority group, headroom, queue and pools can hold a lossless class."""

from collections.abc import Iterator
from typing import NamedTuple

from railwright.configdb.config import Config, Entry, items_of, whole
from railwright.configdb.limits import PROFILE_LISTS
from railwright.topology.headroom import PORT_MTU, bytes_in_flight

_LEAST_ALPHA, _LEAST_SHARE = 4, 0.25
"""Minimums for a lossless queue. Vendors use an alpha of 2^7, or at least half a static pool."""
_STARVED_ALPHA = -8


class Cable(NamedTuple):
    """The properties of a link that determine how much headroom its port needs."""

    gbps: int
    meters: float
    stated: str
    """The length given in CABLE_LENGTH."""
    vendors_xoff: int
    """Zero if the site manages its own buffers, so that only bytes in flight set a minimum."""


class Buffers:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._profiles = config.get("BUFFER_PROFILE", {})
        self._pools = config.get("BUFFER_POOL", {})
        metadata = config.get("DEVICE_METADATA", {}).get("localhost", {})
        self._is_dynamic = metadata.get("buffer_model") == "dynamic"
        self._is_voq = metadata.get("switch_type") == "voq" or "SYSTEM_PORT" in config

    def of_group(self, name: str, link: Cable) -> Iterator[str]:
        """Yields the problems with the buffer profile of a lossless priority group."""
        profile = self._profiles.get(name, {})
        stated = whole(link.stated.removesuffix("m"))
        if self._is_dynamic and not stated:
            yield "the dynamic model drops the lossless groups of a port with no cable length"
        if name == "NULL" or profile.get("headroom_type") == "dynamic":
            if stated and stated < link.meters:
                yield f"its headroom is computed for {stated} m of a {link.meters:g} m cable"
            yield from self._of_pool(str(profile.get("pool", "ingress_lossless_pool")), "ingress")
            return
        yield from self._of_profile(name, "ingress")
        xoff, size = _bytes(profile, "xoff"), _bytes(profile, "size")
        least = max(int(bytes_in_flight(link.gbps, link.meters)) + PORT_MTU, link.vendors_xoff)
        if xoff < least:
            yield f"{name} has {xoff:,} bytes of headroom, and its link needs {least:,}"
        pool = str(profile.get("pool"))
        if size < xoff and not self._shares(pool, xoff):
            yield f"{name} reserves {size:,} bytes, and {pool} has no headroom pool for {xoff:,}"

    def of_queue(self, name: str) -> Iterator[str]:
        yield from self._of_profile(name, "egress")
        if self._profiles.get(name, {}).get("packet_discard_action") == "trim":
            yield f"{name} trims its packets"

    def is_capped(self, name: str) -> bool:
        """Whether a queue may drop before its senders are paused. A VOQ buffers at the ingress."""
        profile = self._profiles.get(name, {})
        if self._is_voq or not profile:
            return False
        if "static_th" in profile:
            pool = self._pools.get(str(profile.get("pool")), {})
            return _bytes(profile, "static_th") < _LEAST_SHARE * _bytes(pool, "size")
        return _alpha(profile) < _LEAST_ALPHA

    def of_port(self, port: str) -> Iterator[str]:
        """Yields problems with the profiles that limit a whole port's share of a pool (NVIDIA)."""
        for table in PROFILE_LISTS:
            side = "ingress" if "INGRESS" in table else "egress"
            for name in items_of(self._config.get(table, {}).get(port, {}).get("profile_list")):
                yield from self._of_profile(name, side)

    def _of_profile(self, name: str, side: str) -> Iterator[str]:
        if (profile := self._profiles.get(name)) is None:
            yield f"there is no buffer profile {name}"
            return
        yield from self._of_pool(str(profile.get("pool")), side)
        if "static_th" in profile:
            is_starved = not _bytes(profile, "static_th")
        else:
            is_starved = _alpha(profile) <= _STARVED_ALPHA and not _bytes(profile, "xoff")
        if "static_th" not in profile and "dynamic_th" not in profile:
            yield f"{name} has no threshold"
        elif is_starved and not _bytes(profile, "size"):
            yield f"{name} gives it no buffer"

    def _of_pool(self, name: str, side: str) -> Iterator[str]:
        if (pool := self._pools.get(name)) is None:
            yield f"there is no buffer pool {name}"
        elif pool.get("type") not in (side, "both"):
            yield f"{name} is not an {side} pool"
        elif _bytes(pool, "size") < PORT_MTU and ("size" in pool or not self._is_dynamic):
            yield f"{name} has no room"

    def _shares(self, pool: str, xoff: int) -> bool:
        """Whether a shared headroom pool fits one group. It is oversubscribed by design."""
        settings = self._config.get("DEFAULT_LOSSLESS_BUFFER_PARAMETER", {}).values()
        by_ratio = any(_bytes(entry, "over_subscribe_ratio") for entry in settings)
        return _bytes(self._pools.get(pool, {}), "xoff") >= xoff or (self._is_dynamic and by_ratio)


def _bytes(entry: Entry, field: str) -> int:
    return whole(entry.get(field)) or 0


def _alpha(profile: Entry) -> int:
    text = str(profile.get("dynamic_th"))
    size = whole(text.removeprefix("-"))
    return _STARVED_ALPHA if size is None else -size if text.startswith("-") else size
