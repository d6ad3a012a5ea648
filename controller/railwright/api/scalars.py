"""Values with a syntax of their own: addresses, port names, releases and ECN thresholds."""

import ipaddress
import re
from decimal import Decimal
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from railwright.api.constraints import cel, invalid

_OCTETS = {str(number): number for number in range(256)}
_LENGTHS = {f"/{length}": length for length in range(33)} | {"": 32}
_OCTET = "(?:1[0-9][0-9]|2[0-4][0-9]|25[0-5]|[1-9]?[0-9])"
_is_standard_ipv4 = re.compile(r"\.".join([_OCTET] * 4) + "/(?:3[0-2]|[12]?[0-9])").fullmatch


def plain_ipv4(text: str) -> tuple[int, int] | None:
    """Parses a plain IPv4 address to (number, length), ten times as fast as `ipaddress`."""
    address = text.partition("/")[0]
    try:
        a, b, c, d = address.split(".")
        number = _OCTETS[a] << 24 | _OCTETS[b] << 16 | _OCTETS[c] << 8 | _OCTETS[d]
        return number, _LENGTHS[text[len(address) :]]
    except (KeyError, ValueError):
        return None


def _address(text: Any) -> Any:
    """Returns an address in its standard form. What is not text is left for pydantic to reject."""
    if not isinstance(text, str) or _is_standard_ipv4(text):
        return text
    try:
        if re.fullmatch(r"[0-9a-fA-F:.]+/\d+", text):
            return str(ipaddress.ip_interface(text))
    except ValueError:
        pass
    raise invalid(f"{text!r} is not an address with a length", "write it like 10.128.0.0/31")


def _prefix(text: str) -> str:
    address = ipaddress.ip_interface(_address(text))
    if address.ip != address.network.network_address:
        raise invalid(f"{text} has host bits set", f"write {address.network}")
    return str(address.network)


Address = Annotated[
    str,
    Field(max_length=43, pattern=r"^[0-9a-fA-F:.]+/[0-9]{1,3}$"),
    BeforeValidator(_address),
]
_MASKED = cel(("isCIDR(self) && cidr(self) == cidr(self).masked()", "must be like 10.128.0.0/9"))
Prefix = Annotated[str, Field(max_length=43, json_schema_extra=_MASKED), AfterValidator(_prefix)]

PORT_PATTERN = r"^Ethernet[0-9]+$"
PortName = Annotated[str, Field(pattern=PORT_PATTERN, max_length=15)]
PortChannelName = Annotated[str, Field(pattern=r"^PortChannel[0-9]{1,4}$", max_length=15)]
InterfaceName = Annotated[
    str,
    Field(pattern=r"^(Vlan|(Eth|Ethernet|Po|PortChannel)[0-9]+\.)[0-9]{1,4}$", max_length=15),
]
VrfName = Annotated[str, Field(pattern=r"^Vrf[-A-Za-z0-9_]+$", max_length=15)]
Speed = Annotated[int, Field(ge=1, le=1600)]

Mode = Literal["Observe", "Audit", "Enforce"]

ReleaseName = Literal["202505", "202511", "202605"]
RELEASES: tuple[ReleaseName, ...] = get_args(ReleaseName)
SonicVersion = Annotated[
    ReleaseName,
    BeforeValidator(lambda value: str(value) if isinstance(value, int) else value),
    WithJsonSchema({"x-kubernetes-int-or-string": True, "enum": [*RELEASES, *map(int, RELEASES)]}),
]

_BYTES = {"": 1, "k": 10**3, "M": 10**6, "Ki": 2**10, "Mi": 2**20}
_NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6}
_THRESHOLD = rf"^([0-9]{{1,10}}(?:\.[0-9]+)?)({'|'.join(filter(None, _BYTES | _NANOSECONDS))})?$"


def _threshold(value: Any) -> str:
    if not re.fullmatch(_THRESHOLD, str(value)):
        hint = "give queueing time (20us) or bytes (800000, 800k, 1Mi)"
        raise invalid(f"{value!r} is not a threshold", hint)
    return str(value)


Threshold = Annotated[
    str,
    BeforeValidator(_threshold),
    WithJsonSchema({"x-kubernetes-int-or-string": True, "pattern": _THRESHOLD, "minimum": 0}),
]


def is_time(threshold: str) -> bool:
    return threshold.endswith("s")


def threshold_bytes(threshold: str, speed_gbps: int) -> int:
    """Converts a threshold to bytes at a port's speed. 1 Gb/s is one bit a nanosecond."""
    ((number, unit),) = re.findall(_THRESHOLD, threshold)
    if is_time(threshold):
        return int(Decimal(number) * _NANOSECONDS[unit] * speed_gbps / 8)
    return int(Decimal(number) * _BYTES[unit])
