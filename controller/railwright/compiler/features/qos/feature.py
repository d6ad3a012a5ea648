"""The QoS feature: Railwright's own QoS under `Managed`, or the switch's under `Adopt`."""

from dataclasses import replace

from railwright.compiler.device import Device
from railwright.compiler.features.qos import voq
from railwright.compiler.features.qos.adopted import adopted_profiles, still_pausing
from railwright.compiler.features.qos.leftovers import PROFILES
from railwright.compiler.features.qos.lossless import compile_lossless
from railwright.compiler.features.qos.shared_profiles import why_ecn_is_fixed
from railwright.compiler.static import Feature, StaticConfig
from railwright.configdb.limits import PORT_BOUND


def _check(device: Device) -> str:
    if device.fabric.qos != "Managed":
        return ""
    return _speed_problem(device) or voq.why_not_voq(device)


def _speed_problem(device: Device) -> str:
    """Checks port speeds. Headroom uses the declared one, which only a Managed underlay sets."""
    for port in device.ports if device.fabric.underlay != "Managed" else ():
        actual = device.found["PORT"][port].get("speed")
        if actual != f"{device.speed(port)}000":
            return f"{port} runs at {actual} Mb/s, not {device.speed(port)}G; correct its speedGbps"
    return ""


def _compile(device: Device, so_far: StaticConfig) -> StaticConfig:
    if device.fabric.qos == "Managed":
        problem, edits, profiles = compile_lossless(device)
        static = replace(so_far.with_stage(QOS.stage, edits), problem=problem)
    else:
        profiles, leaders = adopted_profiles(device)
        static = replace(so_far.with_stage(QOS.stage, None, still_pausing(device)), leaders=leaders)
    return replace(static, shared_profiles=profiles, fixed_ecn=why_ecn_is_fixed(device))


QOS = Feature(
    stage="qos",
    compile=_compile,
    check=_check,
    tables=(*PORT_BOUND, *PROFILES, "BUFFER_POOL", "CABLE_LENGTH", "PFC_WD"),
    setting="spec.qos",
    fabric_fields=("qos", "classes"),
)
