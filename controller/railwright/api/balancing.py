"""How a fabric spreads traffic over equal paths."""

from typing import Any, Literal

from pydantic import Field, model_validator

from railwright.api.base import Model
from railwright.api.constraints import require_unique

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
ExtensionName = Literal["Flowlet", "Packet", "QueuePair"]

_SET: dict[str, Any] = {"x-kubernetes-list-type": "set"}


class Trimming(Model):
    size_bytes: int = Field(default=256, ge=64, le=9216)
    """The size to which a packet is trimmed."""
    dscp: int = Field(ge=0, le=63)
    """The DSCP given to a trimmed packet, by which the receiving NIC recognises it."""
    queue: int | None = Field(default=None, ge=0, le=255)
    """The egress queue of trimmed packets. Defaults to the queue that their DSCP maps to."""


class Balancing(Model):
    hash_fields: list[HashField] | None = Field(
        default=None, min_length=1, max_length=19, json_schema_extra=_SET
    )
    """What ECMP hashes. With `qos: Managed`, defaults to the five-tuple and ingress port."""
    hash_algorithm: HashAlgorithm | None = None
    """The ECMP hash algorithm. If unset, the switch keeps its own."""
    weighted_ecmp: bool = False
    """Advertises each route's path count as link bandwidth. Needs `underlay: External`."""
    trimming: Trimming | None = None
    """Makes a full lossy queue forward a packet's headers instead of dropping the packet."""
    dialects: list[ExtensionName] = Field(default=[], max_length=3, json_schema_extra=_SET)
    """The vendor extensions to use, on switches whose Platform declares them."""
    flowlet_idle_microseconds: int = Field(default=256, ge=2, le=2047)
    """The idle time after which the `Flowlet` extension may move a flow to another path."""

    @model_validator(mode="after")
    def _no_repeats(self) -> "Balancing":
        require_unique(self.hash_fields or (), "field", "hashFields")
        require_unique(self.dialects, "extension", "dialects")
        return self
