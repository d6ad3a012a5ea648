"""Switch: one device, and what each of its ports is cabled to."""

import sys
from dataclasses import asdict
from typing import Annotated, Any, Literal, cast

from pydantic import AfterValidator, Field, GetCoreSchemaHandler
from pydantic.dataclasses import dataclass
from pydantic_core.core_schema import CoreSchema, DataclassSchema

from railwright.api.base import STRICT, Column, Label, Model, Name, Resource, Status
from railwright.api.chassis import Chassis
from railwright.api.constraints import IMMUTABLE, invalid, model_rules, named_list
from railwright.api.layout import Role
from railwright.api.scalars import (
    Address,
    InterfaceName,
    Mode,
    PortChannelName,
    PortName,
    SonicVersion,
    Speed,
)

Hwsku = Annotated[str, Field(min_length=1, max_length=128)]
NicName = Annotated[str, Field(min_length=1, max_length=64)]
HOST_PATTERN = r"^([A-Za-z0-9][-A-Za-z0-9.]*|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*)$"
Host = Annotated[str, Field(pattern=HOST_PATTERN, max_length=253)]

MOST_PLANES = 64

_PEER_FORMS = "give node and nic, or switch and port, or external"

PLACEHOLDER = ".invalid"
"""The suffix of an imported name that a person must replace."""

DEFAULT_CABLE_METERS = 5

_INTERNED = AfterValidator(sys.intern)
"""For a name that many ports repeat, so that it is stored once."""

_ONE_FORM = (
    "[has(self.node), has(self.switch), has(self.external)].exists_one(x, x) && "
    "has(self.node) == has(self.nic) && has(self.switch) == has(self.port) && "
    "(has(self.node) || !(has(self.rail) || has(self.domain)))"
)


class _Numerous:
    # A fabric has up to millions of these, so they are slotted dataclasses: a third of a model's
    # size. There is no docstring, since it would become their description in the CRD.
    __slots__ = ()

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        """Accepts a mapping, as a strict model does. The fields stay strict."""
        schema = handler(source)
        cast("DataclassSchema", handler.resolve_ref_schema(schema))["strict"] = False
        return schema


@dataclass(frozen=True, slots=True, config=STRICT | model_rules((_ONE_FORM, _PEER_FORMS)))
class Peer(_Numerous):
    node: Annotated[Name, _INTERNED] | None = None
    """The Kubernetes node, or the host that an intent names."""
    nic: Annotated[NicName, _INTERNED] | None = None
    """The node's NIC."""
    rail: int | None = Field(default=None, ge=0, le=1023)
    """The NIC's rail. Required where the Fabric has `rails: Same`."""
    domain: Annotated[Label, _INTERNED] | None = None
    """The node's scale-up domain, such as a rack. By default each node is its own domain."""
    switch: Annotated[Name, _INTERNED] | None = None
    """The Switch at the other end, which must name this port too."""
    port: Annotated[PortName, _INTERNED] | None = None
    """That switch's port."""
    external: str | None = Field(default=None, min_length=1, max_length=253)
    """Anything else, such as storage. It is trusted: no isolation applies to its traffic."""

    def __post_init__(self) -> None:
        if self.node:
            is_valid = bool(self.nic) and not (self.switch or self.port or self.external)
        elif self.nic or self.domain or self.rail is not None:
            is_valid = False
        elif self.external:
            is_valid = not (self.switch or self.port)
        else:
            is_valid = bool(self.switch and self.port)
        if not is_valid:
            given = sorted(name for name, value in asdict(self).items() if value is not None)
            raise invalid(f"has {', '.join(given) or 'no fields'}", _PEER_FORMS)


@dataclass(frozen=True, slots=True, kw_only=True, config=STRICT)
class Port(_Numerous):
    # Pydantic moves a Field that lacks `kw_only` to the front, which changes the inputs digest.
    name: Annotated[PortName, _INTERNED]
    """SONiC's name for the port, not its alias."""
    addresses: list[Address] = Field(default=[], max_length=4, kw_only=True)
    """The switch's end of the link, with the subnet's length. An interface's ports all list it."""
    port_channel: PortChannelName | None = None
    """The port channel that it is a member of, such as `PortChannel1`."""
    interface: InterfaceName | None = None
    """The VLAN or sub-interface that has its addresses, such as `Vlan40` or `Ethernet8.100`."""
    unnumbered: bool = False
    """Runs BGP on a link between switches over link-local addresses, in place of `addresses`."""
    cable_meters: float = Field(default=DEFAULT_CABLE_METERS, gt=0, le=1_000_000, kw_only=True)
    """The cable's length, which sets the lossless headroom."""
    speed_gbps: Speed | None = None
    """The port's speed. Defaults to the Platform's for this port."""
    lossy: bool = False
    """Runs a link between switches with ECN and no PFC, for a cable too long for headroom."""
    bgp: bool = False
    """Lets this port's host speak BGP to the switch. Filtering its routes is up to you."""
    peer: Peer
    """What is at the other end of the cable."""

    @property
    def link(self) -> str:
        """Its port channel, or else the port itself. ACLs are bound to this."""
        return self.port_channel or self.name

    @property
    def routed_by(self) -> str:
        """The interface that has its addresses."""
        return self.interface or self.link


class Management(Model):
    address: Host
    """The switch's host name or IP address."""
    protocol: Literal["Gnmi", "Ssh", "Container"] = "Gnmi"
    """`Ssh` uses commands where gNMI cannot write. `Container` uses `docker exec`, in a lab."""
    direct_load: bool = False
    """Writes static configuration that GCU would reject straight to CONFIG_DB, over SSH."""
    ssh_port: int = Field(default=22, ge=1, le=65535)
    """The SSH server's TCP port."""
    port: int = Field(default=8080, ge=1, le=65535)
    """The gNMI server's TCP port."""
    transport: Literal["TLS", "InsecureSkipVerify", "InsecurePlaintext"] = "TLS"
    """`TLS` verifies the switch's certificate. The other two values are insecure."""
    server_name: Host | None = None
    """The name to expect in the certificate, if it is not `address`."""

    @property
    def endpoint(self) -> tuple[str, int]:
        return self.address, self.ssh_port if self.protocol == "Ssh" else self.port


class SwitchSpec(Model):
    fabric: Name = Field(json_schema_extra=IMMUTABLE)
    """The Fabric that the switch belongs to."""
    role: Role
    """Its tier. Only a leaf has hosts. A border joins its site to others."""
    site: Label | None = None
    """The switch's site, in a fabric that spans several."""
    plane: int = Field(default=0, ge=0, le=MOST_PLANES - 1)
    """Planes are parallel networks with no link between them. A NIC has a port in each."""
    chassis: Chassis | None = None
    """Set if the Switch is one ASIC of a modular system."""
    hwsku: Hwsku
    """SONiC's hardware SKU, which selects the Platform."""
    breakout: Literal[1, 2, 4, 8] = 1
    """The number of slower ports into which each of the Platform's ports is split."""
    sonic_version: SonicVersion
    """Its SONiC release, which decides what GCU accepts. The version that it reports wins."""
    state: Literal["Active", "Planned", "Maintenance", "Fenced"] = "Active"
    """`Maintenance` drains it, then leaves it as is. `Planned` and `Fenced` do not forward."""
    mode: Mode | None = None
    """Overrides the Fabric's mode on this switch, unless the Fabric's is `Observe`."""
    management: Management
    """How to reach it."""
    asn: int | None = Field(default=None, ge=1, le=2**32 - 1)
    """Its AS number. Required with `underlay: Managed`."""
    loopbacks: list[Address] = Field(default=[], max_length=2)
    """Addresses of Loopback0. With `underlay: Managed` the IPv4 one is the router ID."""
    ports: list[Port] = named_list(max_length=1024)
    """The ports in use."""

    @property
    def hardware(self) -> tuple[str, int]:
        return self.hwsku, self.breakout

    @property
    def addresses(self) -> list[str]:
        return [*self.loopbacks, *(address for port in self.ports for address in port.addresses)]

    @property
    def forwards(self) -> bool:
        return self.state in ("Active", "Maintenance")


class SwitchStatus(Status):
    rules: str = ""
    """The isolation rules on the switch and its budget, such as `12/1000`."""
    phase: str = ""
    """Its progress: `Joining` leads to `Active`, and `Draining` to `Maintenance`."""
    version: str = ""
    """The build that the switch reports."""
    lossless: str = ""
    """The priorities that its QoS maps make lossless, with their DSCPs."""


class Switch(Resource):
    """One SONiC switch and its cabling."""

    plural = "switches"
    short_name = "rwswitch"
    columns = (
        Column("Fabric", ".spec.fabric"),
        Column("Role", ".spec.role"),
        Column("State", ".spec.state"),
        Column("Phase", ".status.phase"),
        Column("Rules", ".status.rules"),
        Column("Cabled", '.status.conditions[?(@.type=="Cabled")].reason', wide=True),
        Column("Proved", '.status.conditions[?(@.type=="Proved")].reason', wide=True),
        Column("Hwsku", ".spec.hwsku", wide=True),
        Column("Version", ".status.version", wide=True),
    )

    spec: SwitchSpec
    status: SwitchStatus = SwitchStatus()

    def as_given(self) -> dict[str, Any]:
        """A port does not record which of its fields were given, so it omits its defaults."""
        data = super().as_given()
        data["spec"] |= self.spec.model_dump(
            by_alias=True, include={"ports"}, exclude_defaults=True
        )
        return data
