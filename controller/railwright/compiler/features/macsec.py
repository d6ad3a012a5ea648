"""MACsec on the links between sites.

SONiC reads a profile only when a port is bound to it. So a profile is named after its content and
never edited, and two ends whose profiles have the same name agree.
"""

import hashlib
from dataclasses import replace
from itertools import cycle

from railwright.api.sites import Macsec
from railwright.compiler.device import Device
from railwright.compiler.features.underlay import UNDERLAY
from railwright.compiler.features.vrf_lite.feature import VRF_LITE
from railwright.compiler.problems import Provisional, of_setting
from railwright.compiler.static import Feature, StaticConfig
from railwright.configdb.config import OURS, Config, Edits, Entry, Key, edited, entries, merged
from railwright.configdb.interfaces import attached_ports
from railwright.configdb.limits import is_up
from railwright.topology.cabling import PortId
from railwright.topology.macsec import MacsecKey
from railwright.topology.topology import Topology

PROFILES = "MACSEC_PROFILE"
FEATURE = Key("FEATURE", "macsec")
_TYPE_7 = b"dsfd;kfoA,.iyewrkldJKDHSUBsgvca69834ncxv9873254k;fg87"


def profile_on(port: Entry | None) -> str:
    return str((port or {}).get("macsec", ""))


def is_prerequisite(key: Key, entry: Entry | None) -> bool:
    """Whether an edit must be in place before any port is bound to a profile."""
    if key == FEATURE:
        return entry is not None and entry.get("state") == "enabled"
    return key.table == PROFILES and entry is not None


def _compile(device: Device, so_far: StaticConfig) -> StaticConfig:
    edits, problem = _edits(device)
    if _would_start_in_clear(device):
        routing = UNDERLAY.stage, VRF_LITE.stage
        features = {name: e for name, e in so_far.features.items() if name not in routing}
        so_far = replace(so_far, features=features)
    if problem:  # Reported first, as the most serious.
        unsupported = [of_setting("longHaul.macsec", problem), *so_far.unsupported]
        return replace(so_far, unsupported=unsupported)
    return so_far.with_stage(MACSEC.stage, edits or None)


def _inputs(topology: Topology, switch: str) -> list[str]:
    """Returns the switch's long and lossy links and its MACsec profile, for the inputs digest."""
    ports = (PortId(switch, port.name) for port in topology.switches[switch].spec.ports)
    kinds = ((port.name, topology.is_long(port), topology.is_lossy(port)) for port in ports)
    found = [str(kind) for kind in kinds if any(kind[1:])]
    macsec, key = topology.fabric.spec.long_haul.macsec, topology.macsec_key
    if found and macsec and isinstance(key, MacsecKey):
        found.append(_profile(macsec, key)[0])
    return found


def encrypted(device: Device) -> Config:
    """Returns the configuration with MACsec in place, for a file, which loads all at once."""
    return edited(device.found, _edits(device)[0])


def _protected(device: Device) -> list[str]:
    if not device.fabric.long_haul.macsec:
        return []
    return [port for port in device.ports if device.is_long(port)]


def _would_start_in_clear(device: Device) -> bool:
    """Whether a link that is not yet in use lacks MACsec, so that routing must wait."""
    found = device.found
    bare = [p for p in _protected(device) if not profile_on(found.get("PORT", {}).get(p))]
    in_use = attached_ports(found) if bare else set()
    return any(not is_up(found, port) or port not in in_use for port in bare)


def _edits(device: Device) -> tuple[Edits, str]:
    """Returns the edits and any problem. Without a key, nothing changes."""
    macsec, key = device.fabric.long_haul.macsec, device.topology.macsec_key
    ports, name, edits = _protected(device), "", Edits()
    if macsec and ports:
        if isinstance(key, str):
            return {}, Provisional(key)
        if problem := _incapable(device):
            return {}, problem
        name, profile = _profile(macsec, key)
        edits = {Key(PROFILES, name): profile} | merged(device.found, FEATURE, {"state": "enabled"})
    elif PROFILES not in device.found:
        return {}, ""
    edits |= _bindings(device, dict.fromkeys(ports, name))
    used = {profile_on(port) for _, port in entries(edited(device.found, edits), "PORT")}
    stale = (k for k, _ in entries(device.found, PROFILES) if k.ours and k.name not in used)
    return dict.fromkeys(stale) | edits, ""


def _incapable(device: Device) -> str:
    """Checks for the macsec container, without which a bound port sends in the clear."""
    features = device.found.get(FEATURE.table)
    if features and features.get(FEATURE.name, {}).get("state") in (None, "always_disabled"):
        return "its image has no macsec feature; install one that has, or remove the setting"
    return ""


def _bindings(device: Device, wanted: dict[str, str]) -> Edits:
    edits: Edits = {}
    for key, port in entries(device.found, "PORT"):
        has, name = profile_on(port), wanted.get(key.name)
        if name is None and has.startswith(OURS) and _may_be_clear(device, key.name):
            theirs = profile_on(device.original(key))
            is_kept = not theirs.startswith(OURS) and theirs in device.found[PROFILES]
            name = theirs if is_kept else ""
        if name is not None and name != has:
            rest = {field: value for field, value in port.items() if field != "macsec"}
            edits[key] = rest | ({"macsec": name} if name else {})
    return edits


def _may_be_clear(device: Device, port: str) -> bool:
    """Whether MACsec may be removed. With an unknown far end, the cable may leave the site."""
    if port not in device.ports:
        return False
    far = device.topology.far_end(PortId(device.name, port))
    return far is not None or not device.fabric.long_haul.macsec


def _profile(macsec: Macsec, key: MacsecKey) -> tuple[str, Entry]:
    profile: Entry = {
        "cipher_suite": macsec.cipher,
        "policy": "security",
        "primary_cak": _encoded(key.cak),
        "primary_ckn": key.ckn,
        "rekey_period": str(macsec.rekey_seconds),
    }
    digest = hashlib.sha256(repr(sorted(profile.items())).encode()).hexdigest()[:12]
    return f"{OURS}MACSEC_{digest}", profile


def _encoded(cak: str) -> str:
    """Encodes a key as Cisco's type 7, which SONiC stores. Anyone can reverse it."""
    return "00" + bytes(a ^ b for a, b in zip(cak.encode(), cycle(_TYPE_7))).hex()


# It reserves no table: its profiles are named `RW_…`, and PORT and FEATURE are reserved anyway.
MACSEC = Feature(
    stage="macsec", compile=_compile, other_inputs=_inputs, listed_before=UNDERLAY.stage
)
