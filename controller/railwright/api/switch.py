"""Switch: one device, and what each of its ports is cabled to."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from railwright.api.base import Column, Label, Model, Name, Resource, Status
from railwright.api.chassis import Chassis
from railwright.api.constraints import IMMUTABLE, invalid, model_rules, named_list
from railwright.api.layout import Role
from railwright.api.scalars import Address, Mode, PortName, SonicVersion, Speed

Hwsku = Annotated[str, Field(min_length=1, max_length=128)]
NicName = Annotated[str, Field(min_length=1, max_length=64)]
HOST_PATTERN = r"^([A-Za-z0-9][-A-Za-z0-9.]*|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*)$"
Host = Annotated[str, Field(pattern=HOST_PATTERN, max_length=253)]

_PEER_FORMS = "give node and nic, or switch and port, or external"

PLACEHOLDER = ".invalid"
"""The suffix of an imported name that a person must replace."""

_FIELD_SETS: dict[frozenset[str], set[str]] = {}


class _Numerous(Model):
    """Shares pydantic's set of given fields, which is a third of each of millions of objects."""

    def model_post_init(self, _: object) -> None:
        given = self.__pydantic_fields_set__
        shared = _FIELD_SETS.setdefault(frozenset(given), given)
        object.__setattr__(self, "__pydantic_fields_set__", shared)


class Peer(_Numerous):
    model_config = model_rules(
        (
            "[has(self.node), has(self.switch), has(self.external)].exists_one(x, x) && "
            "has(self.node) == has(self.nic) && has(self.switch) == has(self.port) && "
            "(has(self.node) || !(has(self.rail) || has(self.domain)))",
            _PEER_FORMS,
        )
    )

    node: Name | None = None
    """The Kubernetes node, or the host that an intent names."""
    nic: NicName | None = None
    """The node's NIC."""
    rail: int | None = Field(default=None, ge=0, le=1023)
    """The NIC's rail. Required where the Fabric has `rails: Same`."""
    domain: Label | None = None
    """The node's scale-up domain, such as a rack. By default each node is its own domain."""
    switch: Name | None = None
    """The Switch at the other end, which must name this port too."""
    port: PortName | None = None
    """That switch's port."""
    external: str | None = Field(default=None, min_length=1, max_length=253)
    """Anything else, such as storage. It is trusted: no isolation applies to its traffic."""

    @model_validator(mode="after")
    def _one_form(self) -> "Peer":
        given = {name for name in self.__pydantic_fields_set__ if vars(self)[name] is not None}
        is_host = given - {"rail", "domain"} == {"node", "nic"}
        if not is_host and given not in ({"switch", "port"}, {"external"}):
            raise invalid(f"has {', '.join(sorted(given)) or 'no fields'}", _PEER_FORMS)
        return self


class Port(_Numerous):
    name: PortName
    """SONiC's name for the port, not its alias."""
    addresses: list[Address] = Field(default=[], max_length=4)
    """The switch's end of the link, with the subnet's length."""
    cable_meters: float = Field(default=5, gt=0, le=1_000_000)
    """The cable's length, which sets the lossless headroom."""
    speed_gbps: Speed | None = None
    """The port's speed. Defaults to the Platform's for this port."""
    lossy: bool = False
    """Runs a link between switches with ECN and no PFC, for a cable too long for headroom."""
    bgp: bool = False
    """Lets this port's host speak BGP to the switch. Filtering its routes is up to you."""
    peer: Peer
    """What is at the other end of the cable."""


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
    plane: int = Field(default=0, ge=0, le=63)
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
