"""The features of the static configuration, in order, and what is derived from that list."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace

from railwright.compiler.device import Device
from railwright.compiler.features.counters import COUNTERS
from railwright.compiler.features.ecmp import WEIGHTED_ECMP
from railwright.compiler.features.hashing import HASHING
from railwright.compiler.features.logins import LOGINS
from railwright.compiler.features.macsec import MACSEC
from railwright.compiler.features.qos.feature import QOS
from railwright.compiler.features.templates import TEMPLATES
from railwright.compiler.features.trimming import PACKET_TRIMMING
from railwright.compiler.features.underlay import UNDERLAY
from railwright.compiler.features.vendor_extensions import VENDOR_EXTENSIONS
from railwright.compiler.features.vrf_lite.feature import VRF_LITE
from railwright.compiler.static import Feature, StaticConfig
from railwright.configdb.config import Config, Originals
from railwright.configdb.facts import Facts
from railwright.topology.topology import Topology

FEATURES = (
    QOS,
    COUNTERS,
    HASHING,
    WEIGHTED_ECMP,
    PACKET_TRIMMING,  # Edits a buffer profile that QoS defines.
    VENDOR_EXTENSIONS,  # Shares an entry with hashing.
    UNDERLAY,  # After QoS, so that a new port is bound while it is still down and nothing flaps.
    VRF_LITE,  # Runs over the underlay's links.
    MACSEC,  # Withholds the underlay until a new link is encrypted.
    LOGINS,  # Reads the underlay's loopbacks.
    TEMPLATES,  # Last, so that a clash with any other feature is found.
)
"""Features are compiled, and applied to a switch, in this order."""

_ACCESS_TABLES = """AAA FEATURE GNMI GNMI_CLIENT_CERT LDAP LDAP_SERVER MGMT_INTERFACE MGMT_PORT
    MGMT_VRF_CONFIG RADIUS RADIUS_SERVER SSH_SERVER TACPLUS TACPLUS_SERVER TELEMETRY"""

RESERVED = {
    **{table: f"is kept for {f.setting}" for f in FEATURES for table in f.tables},
    **dict.fromkeys(("ACL_RULE", "ACL_TABLE", "ACL_TABLE_TYPE"), "is kept for isolation"),
    **dict.fromkeys(_ACCESS_TABLES.split(), "could lock Railwright out"),
}
"""The tables that no template may write, each with the reason.

The saved originals do not record which feature changed an entry. A feature's tables are reserved
even where the Fabric does not use it, so that every other saved entry belongs to the templates.
"""

_FABRIC_FIELDS = {"isolation", *(name for f in FEATURES for name in f.fabric_fields)}
_SWITCH_FIELDS = {"role", "hwsku", "ports", *(name for f in FEATURES for name in f.switch_fields)}


def listed_stages() -> list[str]:
    """Returns the features' stages in the order in which a plan lists them."""
    stages: list[str] = []
    for feature in FEATURES:
        place = stages.index(feature.listed_before) if feature.listed_before else len(stages)
        stages.insert(place, feature.stage)
    return stages


def compile_static(
    topology: Topology,
    switch: str,
    found: Config,
    originals: Originals | None = None,
    facts: Facts | None = None,
) -> StaticConfig:
    """Returns the entries that the switch should have. The rest of `found` stays as it is."""
    device = Device(topology.whole, switch, found, originals or {}, facts or Facts())
    return _compile(device, FEATURES)


def static_problems(topology: Topology, switch: str, found: Config) -> list[str]:
    """Returns the `problems` of the switch's static configuration, without compiling all of it."""
    # A template is refused if it clashes with any other feature's entries.
    needed = [f for f in FEATURES if f.can_refuse or topology.fabric.spec.overlays]
    return _compile(Device(topology.whole, switch, found), needed).problems


def _compile(device: Device, features: Iterable[Feature]) -> StaticConfig:
    if device.name in device.topology.stalled:
        return StaticConfig(problem=device.topology.stalled[device.name])
    static = empty = StaticConfig(gcu=device.gcu)
    # In reverse, since the underlay's check names a wrong breakout, which would also fail QoS's.
    checks = (_check_hardware, *(feature.check for feature in reversed(FEATURES)))
    if problem := next(filter(None, (check(device) for check in checks)), ""):
        return replace(empty, problem=problem)
    for feature in features:
        static = feature.compile(device, static)
        if static.problem:
            return replace(empty, problem=static.problem)
    return static


def _check_hardware(device: Device) -> str:
    hwsku = device.metadata.get("hwsku", device.spec.hwsku)
    if hwsku != device.spec.hwsku:
        return f"it says it is a {hwsku}, not a {device.spec.hwsku}; correct spec.hwsku"
    found = device.found.get("PORT", {})
    if absent := [port for port in device.ports if port not in found]:
        return f"its PORT table has no {absent[0]}; correct spec.ports or the port's breakout"
    return ""


def inputs_digest(topology: Topology, switch: str) -> str:
    """Returns a digest of the resources that the switch's static configuration is compiled from.

    It is stored, to tell drift on the switch from an edit of the resources, so it must be the
    same in every release. Defaults are left out, so that a new field does not change it.
    """
    topology = topology.whole
    spec, platform = topology.switches[switch].spec, topology.platform(switch)
    labels = topology.switches[switch].metadata.labels
    links = topology.links_of(switch)
    far_ends = ((topology.switches[far.switch].spec.asn, topology.ports[far]) for _, far in links)
    parts = [
        topology.fabric.spec.model_dump_json(include=_FABRIC_FIELDS, exclude_defaults=True),
        spec.model_dump_json(include=_SWITCH_FIELDS, exclude_defaults=True),
        str(sorted(labels.items())) if topology.fabric.spec.overlays else "",
        platform.model_dump_json(exclude_defaults=True) if platform else "",
        *(f"{asn} {end.addresses} {end.cable_meters}" for asn, end in far_ends),
        *(part for feature in FEATURES for part in feature.other_inputs(topology, switch)),
        *([topology.systems[spec.chassis.name].digest] if spec.chassis else []),
    ]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]
