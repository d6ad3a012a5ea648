"""Weighted ECMP, which shares traffic between paths by their bandwidth."""

from railwright.compiler.device import Device, keeps_frr_files, runs_frrcfgd
from railwright.compiler.static import Feature, StaticConfig
from railwright.configdb.config import Edits, Key, lookup, merged

_BGP_STATE = Key("BGP_DEVICE_GLOBAL", "STATE")
_WEIGHTED = "wcmp_enabled"


def _compile(device: Device, so_far: StaticConfig) -> StaticConfig:
    stage = WEIGHTED_ECMP.stage
    if not device.fabric.balancing.weighted_ecmp:
        return so_far.with_stage(stage, _unweighted(device) or None)
    if device.fabric.underlay == "Managed":
        cause = "a Managed underlay uses frrcfgd; set underlay to External, or remove the setting"
    elif runs_frrcfgd(device.metadata):
        cause = "the switch runs frrcfgd; move it to bgpcfgd, or remove the setting"
    elif keeps_frr_files(device.metadata):
        cause = "the switch's routing is in FRR's own files; set link bandwidth there instead"
    else:
        return so_far.with_stage(stage, merged(device.found, _BGP_STATE, {_WEIGHTED: "true"}))
    problem = f"balancing.weightedEcmp: only bgpcfgd acts on it, and {cause}"
    return so_far.with_stage(stage, None, [problem])


def _unweighted(device: Device) -> Edits:
    """Restores only the weighted ECMP field, since draining uses another in the same entry."""
    now, was = lookup(device.found, _BGP_STATE) or {}, device.original(_BGP_STATE)
    before = {name: value for name, value in (was or {}).items() if name == _WEIGHTED}
    if now.get(_WEIGHTED) != "true" or before.get(_WEIGHTED) == "true":
        return {}
    entry = {name: value for name, value in now.items() if name != _WEIGHTED} | before
    return {_BGP_STATE: entry if entry or was is not None else None}


# Its one field is in BGP_DEVICE_GLOBAL, which the underlay reserves.
WEIGHTED_ECMP = Feature(stage="ecmp", compile=_compile, fabric_fields=("balancing", "underlay"))
