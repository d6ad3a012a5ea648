"""Load balancing: hashing, weighted ECMP, trimming, and the dialects that go beyond upstream."""

from dataclasses import dataclass

from railwright.api.profile import LoadBalancing
from railwright.compiler.device import Device, keeps_frr_files, runs_frrcfgd
from railwright.compiler.features import hashing, vendor_extensions
from railwright.compiler.features.trimming import compile_trimming
from railwright.configdb.config import Edits, Key, lookup, merged

_BGP_STATE = Key("BGP_DEVICE_GLOBAL", "STATE")
_WEIGHTED = "wcmp_enabled"


@dataclass(frozen=True)
class Balanced:
    features: dict[str, Edits]
    """In the order that they build on each other, and on the QoS."""
    unsupported: list[str]
    """What was asked and this switch cannot do, each with its cause and the way round."""


def compile_balancing(device: Device) -> Balanced:
    used = vendor_extensions.spoken(device)
    hashed = hashing.compile_hashing(device, used.standing.get(hashing.HASH, {}))
    parts = {
        "hashing": hashed,
        "ecmp": _weighted_ecmp(device),
        "trimming": compile_trimming(device),
        "dialects": (vendor_extensions.compile_dialects(device, used, hashed[0]), used.unsupported),
    }
    return Balanced(
        {name: edits for name, (edits, _) in parts.items() if edits},
        [problem for _, problems in parts.values() for problem in problems],
    )


def modes(device: Device) -> dict[LoadBalancing, Edits]:
    """For each mode that the switch has, the entries that put it there from any other."""
    return vendor_extensions.modes(device)


def _weighted_ecmp(device: Device) -> tuple[Edits, list[str]]:
    if not device.fabric.balancing.weighted_ecmp:
        return _unweighted(device), []
    if device.fabric.underlay == "Managed":
        cause = "a Managed underlay uses frrcfgd; set underlay to External, or remove the setting"
    elif runs_frrcfgd(device.metadata):
        cause = "the switch runs frrcfgd; move it to bgpcfgd, or remove the setting"
    elif keeps_frr_files(device.metadata):
        cause = "the switch's routing is in FRR's own files; set link bandwidth there instead"
    else:
        return merged(device.found, _BGP_STATE, {_WEIGHTED: "true"}), []
    return {}, [f"balancing.weightedEcmp: only bgpcfgd acts on it, and {cause}"]


def _unweighted(device: Device) -> Edits:
    """Hands back our field alone: draining has another in the same entry."""
    now, was = lookup(device.found, _BGP_STATE) or {}, device.original(_BGP_STATE)
    before = {name: value for name, value in (was or {}).items() if name == _WEIGHTED}
    if now.get(_WEIGHTED) != "true" or before.get(_WEIGHTED) == "true":
        return {}
    entry = {name: value for name, value in now.items() if name != _WEIGHTED} | before
    return {_BGP_STATE: entry if entry or was is not None else None}
