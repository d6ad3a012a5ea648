"""How a fabric spreads traffic over equal paths."""

from typing import Any, Literal

from pydantic import Field, model_validator

from railwright.api.base import Model, require_unique

HashField = Literal[
    "IN_PORT",
    "SRC_MAC",
    "DST_MAC",
    "ETHERTYPE",
    "VLAN_ID",
    "IP_PROTOCOL",
    "SRC_IP",
    "DST_IP",
    "L4_SRC_PORT",
    "L4_DST_PORT",
    "IPV6_FLOW_LABEL",
    "INNER_SRC_MAC",
    "INNER_DST_MAC",
    "INNER_ETHERTYPE",
    "INNER_IP_PROTOCOL",
    "INNER_SRC_IP",
    "INNER_DST_IP",
    "INNER_L4_SRC_PORT",
    "INNER_L4_DST_PORT",
]
HashAlgorithm = Literal["CRC", "XOR", "RANDOM", "CRC_32LO", "CRC_32HI", "CRC_CCITT", "CRC_XOR"]
DialectName = Literal["Flowlet", "Packet", "QueuePair"]

_SET: dict[str, Any] = {"x-kubernetes-list-type": "set"}


class Trimming(Model):
    size_bytes: int = Field(default=256, ge=64, le=9216)
    """What is left of a trimmed packet."""
    dscp: int = Field(ge=0, le=63)
    """The DSCP that it is given, by which the receiving NIC knows it."""
    queue: int | None = Field(default=None, ge=0, le=255)
    """The queue that it leaves by. Absent, the one that its new DSCP maps to."""


class Balancing(Model):
    hash_fields: list[HashField] | None = Field(
        default=None, min_length=1, max_length=19, json_schema_extra=_SET
    )
    """What ECMP hashes. Absent, with `qos: Managed`, the five-tuple and the ingress port."""
    hash_algorithm: HashAlgorithm | None = None
    """How ECMP hashes. Absent, as the switch does."""
    weighted_ecmp: bool = False
    """Advertises each route's count of paths as link bandwidth. Needs `underlay: External`."""
    trimming: Trimming | None = None
    """Makes a full lossy queue send on a packet's headers instead of dropping it."""
    dialects: list[DialectName] = Field(default=[], max_length=3, json_schema_extra=_SET)
    """What to use beyond upstream SONiC, on switches whose Platform declares it."""
    flowlet_idle_microseconds: int = Field(default=256, ge=2, le=2047)
    """The gap after which the `Flowlet` dialect may move a flow to another path."""

    @model_validator(mode="after")
    def _no_repeats(self) -> "Balancing":
        require_unique(self.hash_fields or (), "field", lambda i: ("hashFields", i))
        require_unique(self.dialects, "dialect", lambda i: ("dialects", i))
        return self
