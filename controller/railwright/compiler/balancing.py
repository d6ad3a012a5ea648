"""Load balancing. Upstream SONiC hashes flows, and has no adaptive routing."""

from railwright.api.profile import LoadBalancing, TrafficProfileSpec
from railwright.compiler.device import Device
from railwright.configdb.config import Edits, Key, merged

SUPPORTED: tuple[LoadBalancing, ...] = ("Hash",)

# RoCEv2 has one destination port, so the source port is all that tells queue pairs apart.
# The ingress port keeps successive tiers from making the same choice for every flow.
_FIELDS = ["IN_PORT", "SRC_IP", "DST_IP", "IP_PROTOCOL", "L4_SRC_PORT", "L4_DST_PORT"]


def compile_hashing(device: Device) -> Edits:
    return merged(device.found, Key("SWITCH_HASH", "GLOBAL"), {"ecmp_hash": _FIELDS})


def chosen_mode(profile: TrafficProfileSpec) -> LoadBalancing | None:
    return next((mode for mode in profile.load_balancing if mode in SUPPORTED), None)
