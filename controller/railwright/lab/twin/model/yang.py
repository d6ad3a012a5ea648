"""The types that SONiC's YANG models share."""

import ipaddress
from functools import lru_cache
from math import inf

from railwright.lab.twin.model.leaves import number, one_of, pattern, sized
from railwright.lab.twin.model.shapes import Leaf, ref

_LENGTHS = {str(length): length for length in range(129)}


def _address(*versions: int, prefix: bool = False) -> Leaf:
    return Leaf(lambda text: ("/" in text) == prefix and _ip_version(text) in versions)


@lru_cache(maxsize=65536)
def _ip_version(text: str) -> int | None:
    host, slash, length = text.partition("/")
    try:
        parsed = ipaddress.ip_address(host)
    except ValueError:
        return None
    fits = "%" not in host and (not slash or _LENGTHS.get(length, inf) <= parsed.max_prefixlen)
    return parsed.version if fits else None


TEXT = Leaf(lambda _: True)
BOOLEAN = one_of("true false")
BOOLEAN_IN_EITHER_CASE = one_of("true false True False")
UP_OR_DOWN = one_of("up down")
UINT8 = number(0, 2**8 - 1)
UINT16 = number(0, 2**16 - 1)
UINT32 = number(0, 2**32 - 1)
UINT64 = number()
ENABLE_OR_DISABLE = one_of("enable disable")
ENABLED_OR_DISABLED = one_of("enabled disabled")
IP = _address(4, 6)
IPV4 = _address(4)
IPV6 = _address(6)
PREFIX = _address(4, 6, prefix=True)
IPV4_PREFIX = _address(4, prefix=True)
IPV6_PREFIX = _address(6, prefix=True)
MAC_PATTERN = "[0-9a-fA-F]{2}(:[0-9a-fA-F]{2}){5}"
MAC = pattern(MAC_PATTERN)
NAME = pattern("[a-zA-Z0-9][-a-zA-Z0-9_]{0,31}")
HOSTNAME = sized(1, 63)
ASIC_NAME = pattern("(?i:asic)[0-9]{1,2}")
VNI = number(1, 2**24 - 1)
# The models use this pattern where a reference to a VLAN would make an import cycle.
VLAN_NAME = pattern("Vlan([0-9]{1,3}|[1-3][0-9]{3}|40[0-8][0-9]|409[0-4])")
PORT = ref("PORT")
VRF = ref("VRF")
VRF_OR_DEFAULT = ref("VRF", unless=one_of("default"))
