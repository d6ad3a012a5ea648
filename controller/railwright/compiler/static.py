"""The base layer: everything bound to a port, which changes only when the fabric does."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from railwright.api.profile import LoadBalancing, TrafficProfileSpec
from railwright.common.errors import UserError
from railwright.common.text import counted
from railwright.compiler.device import Device
from railwright.compiler.features import balancing, inband, logins, monitoring, underlay
from railwright.compiler.features.macsec import with_macsec
from railwright.compiler.features.qos import voq
from railwright.compiler.features.qos.adopted import adopted_profiles, still_pausing
from railwright.compiler.features.qos.lossless import compile_lossless
from railwright.compiler.features.qos.shared_profiles import SharedProfiles, why_ecn_is_fixed
from railwright.compiler.features.templates import compile_overlays
from railwright.configdb.config import Config, Edits, Originals, items_of
from railwright.configdb.facts import Facts
from railwright.configdb.limits import Gcu
from railwright.isolation.acl.tables import compile_tables
from railwright.topology.topology import Topology


@dataclass(frozen=True)
class StaticConfig:
    isolation: Edits
    features: dict[str, Edits] = field(default_factory=dict)
    """The other concerns. Each is applied whole or, if part of it needs a reload, not at all."""
    modes: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each section, the DEVICE_METADATA that it lacks. SONiC reads that only at start-up."""
    shared_profiles: SharedProfiles = field(default_factory=dict)
    gcu: Gcu | None = None
    problem: str = ""
    """Why the other concerns were not compiled."""
    leaders: Mapping[str, str] = field(default_factory=dict)
    """For classes that share a slot, the one under whose name they are tuned."""
    balancing: Mapping[LoadBalancing, Edits] = field(default_factory=dict)
    """The entries that put the switch in each mode that it supports."""
    unsupported: list[str] = field(default_factory=list)
    """What the Fabric asks for and the switch cannot do."""
    open_logins: str = ""
    """Why hosts may be able to log in even once it is applied."""
    fixed_ecn: str = ""
    """Why no job can tune its ECN thresholds."""

    def tuned_as(self, profile: TrafficProfileSpec) -> str:
        return self.leaders.get(profile.class_name, profile.class_name)


def compile_static(
    topology: Topology,
    switch: str,
    found: Config,
    originals: Originals | None = None,
    facts: Facts | None = None,
) -> StaticConfig:
    """What the switch should hold, given what it does. The rest of `found` stays as it is."""
    tables = compile_tables(topology, switch, found)
    if switch in topology.stalled:
        return StaticConfig(tables, problem=topology.stalled[switch])
    device = Device(topology, switch, found, originals or {}, facts or Facts())
    if problem := _obstacle(device):
        return StaticConfig(tables, gcu=device.gcu, problem=problem)
    features: dict[str, Edits] = {}
    modes: dict[str, dict[str, str]] = {}
    tunable: SharedProfiles
    leaders: Mapping[str, str] = {}
    if device.fabric.qos == "Managed":
        lossless = compile_lossless(device)
        if lossless.problem:
            return StaticConfig(tables, gcu=device.gcu, problem=lossless.problem)
        features["qos"], tunable = lossless.edits, lossless.shared_profiles
        features["counters"] = monitoring.compile_counters(device)
    else:
        tunable, leaders = adopted_profiles(device)
    balanced = balancing.compile_balancing(device)
    features |= balanced.features
    # After QoS, so that a new port is bound while it is still down and nothing flaps.
    if device.fabric.underlay == "Managed":
        routed = inband.with_inband(device, underlay.compile_underlay(device))
        tables_of_links = ("BGP_NEIGHBOR", "BGP_NEIGHBOR_AF", "INTERFACE")
        features["underlay"] = _handed_back(device.originals, tables_of_links) | routed
        modes["underlay"] = {f: v for f, v in underlay.MODE.items() if device.metadata.get(f) != v}
    features, unencrypted = with_macsec(device, features)
    unsupported = [*unencrypted, *still_pausing(device), *balanced.unsupported]
    features["logins"] = logins.compile_logins(device, features.get("underlay", {}))
    try:
        taken: Edits = {}
        for edits in features.values():
            taken |= edits
        if overlaid := compile_overlays(device, taken):
            features["overlays"] = overlaid
    except UserError as error:
        unsupported.append(str(error))
    return StaticConfig(
        tables,
        features,
        modes,
        tunable,
        device.gcu,
        leaders=leaders,
        balancing=balancing.modes(device),
        unsupported=unsupported,
        open_logins=logins.why_still_open(device, features["logins"]),
        fixed_ecn=why_ecn_is_fixed(device),
    )


def _obstacle(device: Device) -> str:
    hwsku = device.metadata.get("hwsku", device.spec.hwsku)
    if hwsku != device.spec.hwsku:
        return f"it says it is a {hwsku}, not a {device.spec.hwsku}; correct spec.hwsku"
    if absent := [port for port in device.ports if port not in device.found.get("PORT", {})]:
        return f"its PORT table has no {absent[0]}; correct spec.ports or the port's breakout"
    if device.fabric.underlay == "Managed" and (
        problem := _lane_problem(device) or inband.why_not_routed(device)
    ):
        return problem
    if device.fabric.qos != "Managed":
        return ""
    return _speed_problem(device) or voq.why_not_voq(device)


def _lane_problem(device: Device) -> str:
    """A port keeps its name when it is broken out, and could not run at the whole one's speed."""
    for port in (port for port in device.platform.ports if port.name in device.ports):
        found, speed = device.found["PORT"][port.name], device.speed(port.name)
        if found.get("speed") == f"{speed}000":
            continue
        if (lanes := len(items_of(found.get("lanes")))) not in (0, len(port.lanes)):
            return (
                f"{port.name} has {counted(lanes, 'lane')}, and {speed}G was meant for "
                f"{len(port.lanes)}; correct spec.breakout or the port's breakout"
            )
    return ""


def _speed_problem(device: Device) -> str:
    """Headroom follows the declared speed, which only a Managed underlay makes true."""
    for port in device.ports if device.fabric.underlay != "Managed" else ():
        actual = device.found["PORT"][port].get("speed")
        if actual != f"{device.speed(port)}000":
            return f"{port} runs at {actual} Mb/s, not {device.speed(port)}G; correct its speedGbps"
    return ""


def _handed_back(originals: Originals, tables: tuple[str, ...]) -> Edits:
    """Removes what Railwright added. Whatever is still wanted is written over this."""
    return {key: None for key, was in originals.items() if was is None and key.table in tables}
