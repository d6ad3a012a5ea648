"""Platform: the facts about one hwsku that a configuration depends on."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from railwright.api.balancing import ExtensionName
from railwright.api.base import Column, FieldPath, Model, Resource
from railwright.api.constraints import invalid, keyed_by, model_rules, named_list, require_unique
from railwright.api.scalars import PortName, SonicVersion, Speed
from railwright.api.switch import Hwsku
from railwright.api.templates import Template

Bytes = Annotated[int, Field(ge=0, le=2**40)]
AlphaLog2 = Annotated[int, Field(ge=-8, le=7)]
PoolName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$", max_length=64)]


class PlatformPort(Model):
    name: PortName
    """SONiC's name for the port."""
    lanes: list[int] = Field(min_length=1, max_length=16)
    """Its SerDes lanes."""
    alias: str | None = Field(default=None, min_length=1, max_length=128)
    """The name on the front panel."""
    index: int | None = Field(default=None, ge=0, le=65535)
    """The number of its transceiver cage."""
    speed_gbps: Speed | None = None
    """Its default speed. If unset, each Switch must give the speed."""
    fec: Literal["rs", "fc", "none"] | None = None
    """Its forward error correction."""
    asic: int = Field(default=0, ge=0, le=15)
    """The ASIC that it belongs to, on a line card with several."""
    core: int | None = Field(default=None, ge=0, le=7)
    """The core of a VOQ ASIC that serves it: `core_id` in `port_config.ini`."""
    core_port: int | None = Field(default=None, ge=0, le=65535)
    """Its number on that core: `core_port_id`."""

    @model_validator(mode="after")
    def _whole_core(self) -> "PlatformPort":
        if (self.core is None) != (self.core_port is None):
            raise invalid("has only one of core and corePort", "give both, or neither")
        return self


class InnerPort(PlatformPort):
    name: str = Field(pattern=r"^Ethernet-(IB|Rec)[0-9]+$", max_length=15)
    """`Ethernet-IB…` carries routing between ASICs, and `Ethernet-Rec…` recirculates."""

    @property
    def is_inband(self) -> bool:
        return self.name.startswith("Ethernet-IB")


class Pool(Model):
    name: PoolName
    """The vendor's name for the pool."""
    type: Literal["ingress", "egress", "both"]
    """Which side of the switch it serves."""
    mode: Literal["static", "dynamic"]
    """How its thresholds are counted."""
    size: Bytes
    """Its size in bytes."""
    xoff: Bytes | None = None
    """The shared headroom pool, in bytes."""


_MOST_CORES = 255
_ONE_THRESHOLD = "give staticThreshold or alphaLog2, not both"


class BufferShare(Model):
    model_config = model_rules(("has(self.staticThreshold) != has(self.alphaLog2)", _ONE_THRESHOLD))

    pool: PoolName
    """The pool that it uses."""
    size: Bytes
    """Bytes reserved."""
    static_threshold: Bytes | None = None
    """A fixed limit in bytes."""
    alpha_log2: AlphaLog2 | None = None
    """A limit of 2^alphaLog2 times the pool's free space."""

    @model_validator(mode="after")
    def _one_threshold(self) -> "BufferShare":
        if (self.static_threshold is None) == (self.alpha_log2 is None):
            raise invalid("needs exactly one threshold", _ONE_THRESHOLD)
        return self


class StockProfile(BufferShare):
    name: PoolName
    """The vendor's name for the profile."""
    whole_ports: bool = False
    """Whether each port's profile list has it, as on NVIDIA's ASICs."""


class HeadroomRow(Model):
    speed_gbps: Speed
    """The port speed that the row is for."""
    cable_meters: int = Field(ge=1)
    """The longest cable that it is for."""
    size: Bytes
    """Bytes reserved per priority group."""
    xon: Bytes
    """The buffer depth at which the sender may resume."""
    xoff: Bytes
    """Headroom for what arrives after a pause is sent."""
    xon_offset: Bytes | None = None
    """Hysteresis below the pause threshold."""
    alpha_log2: AlphaLog2 = 0
    """The vendor's pause threshold."""


class SpectrumFormula(Model):
    cell_bytes: int = Field(ge=1, le=4096)
    """The unit in which the buffer is allocated."""
    pipeline_kib: int = Field(ge=0, le=4096)
    """The ASIC's own latency, as KiB."""
    tile_bytes_per_gbps: int = Field(default=0, ge=0, le=1000)
    """The delay between the tiles of a multi-die ASIC."""
    margin_kib: int = Field(default=0, ge=0, le=4096)
    """Added to every headroom: 18 on Spectrum-6."""
    port_shared_bytes: Bytes | None = None
    """The most that one port may take from the headroom pool."""


class Buffers(Model):
    pools: list[Pool] = named_list(max_length=8)
    """The buffer pools. One is rendered only if the switch has no pool of that name."""
    lossless_pool: PoolName = "ingress_lossless_pool"
    """The ingress pool of lossless priority groups."""
    ingress_lossy: BufferShare | None = None
    """The buffer of priority group 0. Defaults to the switch's `ingress_lossy_profile`."""
    egress_lossy: BufferShare | None = None
    """Lossy queues' buffer. Defaults to `q_lossy_profile` or `egress_lossy_profile`."""
    egress_lossless: BufferShare | None = None
    """Lossless queues' buffer. Defaults to the switch's `egress_lossless_profile`."""
    stock_profiles: list[StockProfile] = named_list(max_length=16)
    """The vendor's buffer profiles. They are rendered only without a current configuration."""
    headroom: list[HeadroomRow] = Field(default=[], max_length=512)
    """The vendor's `pg_profile_lookup.ini`. A cable is rounded up to the next row."""
    formula: SpectrumFormula | None = None
    """NVIDIA's headroom formula, used for a cable that no row covers."""
    oversubscription: int = Field(default=8, ge=1, le=1000)
    """How many times the ports' total headroom may exceed the headroom pool."""

    @model_validator(mode="after")
    def _pools_exist(self) -> "Buffers":
        names = [pool.name for pool in self.pools]
        require_unique(names, "pool", "pools", "name")
        shares = {
            "ingressLossy": self.ingress_lossy,
            "egressLossy": self.egress_lossy,
            "egressLossless": self.egress_lossless,
        }
        stock = self.stock_profiles
        require_unique((p.name for p in stock), "profile", "stockProfiles", "name")
        used: dict[FieldPath, str] = {("losslessPool",): self.lossless_pool} if names else {}
        used |= {(name, "pool"): share.pool for name, share in shares.items() if share}
        used |= {("stockProfiles", i, "pool"): profile.pool for i, profile in enumerate(stock)}
        for path, pool in used.items():
            if pool not in names:
                raise invalid(f"there is no pool {pool}", "add it to pools", *path)
        return self


class VendorExtension(Model):
    name: ExtensionName
    """The vendor extension: load balancing that upstream SONiC lacks."""
    template: Template | None = None
    """Its CONFIG_DB entries, as Jinja2. Defaults to those of the unmerged upstream proposal."""


class PlatformSpec(Model):
    hwsku: Hwsku
    """The hardware SKU described. It replaces a built-in Platform for the same one."""
    platform: str | None = Field(default=None, max_length=128)
    """SONiC's platform string."""
    rule_budget: int = Field(ge=1, le=100_000)
    """ACL rules that Railwright may use."""
    sub_interface_budget: int = Field(default=750, ge=1, le=100_000)
    """Sub-interfaces that VRF-lite may use: one for each tenant on each link between switches."""
    known_to_updater_since: SonicVersion | None = None
    """The first release whose GCU lists this hwsku, as buffer and watchdog edits require."""
    voq: bool = False
    """Whether queues are virtual output queues, keyed by system port."""
    most_line_cards: int | None = Field(default=None, ge=1, le=64)
    """The slots in the largest chassis for this line card. Omit it for a fixed system."""
    maps_pfc_to_groups: bool = False
    """Whether ports need a map from PFC priority to priority group, as NVIDIA's do."""
    macsec: bool = False
    """Whether its ports are known to support MACsec. If not, `validate` warns of its use."""
    trimming: bool = False
    """Whether the ASIC can trim packets. What the switch itself reports takes precedence."""
    dialects: list[VendorExtension] = named_list(max_length=3)
    """The vendor extensions that its image has. A Fabric opts in to each."""
    buffers: Buffers
    """Pools, shares and headroom."""
    ports: list[PlatformPort] = Field(
        min_length=1, max_length=1024, json_schema_extra=keyed_by("name")
    )
    """Every front-panel port."""
    inner_ports: list[InnerPort] = named_list(max_length=64)
    """A VOQ system's inband and recirculation ports."""

    @property
    def asics(self) -> int:
        return 1 + max(port.asic for port in self.ports)

    @property
    def cores_per_asic(self) -> int:
        return 1 + max(port.core or 0 for port in self.ports)

    def of_asic(self, asic: int) -> "PlatformSpec":
        """Returns the platform with only one ASIC's ports, which is what one CONFIG_DB has."""
        if self.asics == 1:
            return self
        ports = [port for port in self.ports if port.asic == asic]
        inner = [port for port in self.inner_ports if port.asic == asic]
        return self.model_copy(update={"ports": ports, "inner_ports": inner})

    @model_validator(mode="after")
    def _distinct_names(self) -> "PlatformSpec":
        require_unique((e.name for e in self.dialects), "extension", "dialects", "name")
        require_unique((p.name for p in self.ports), "port", "ports", "name")
        require_unique((p.name for p in self.inner_ports), "port", "innerPorts", "name")
        return self

    @model_validator(mode="after")
    def _every_asic_counts(self) -> "PlatformSpec":
        cores = (self.most_line_cards or 1) * self.asics * self.cores_per_asic
        if cores > _MOST_CORES:
            problem = f"would make {cores} cores, and SONiC counts {_MOST_CORES}"
            raise invalid(problem, "lower it", "mostLineCards")
        return self


class Platform(Resource):
    """One hwsku: its ports, buffers and limits."""

    plural = "platforms"
    short_name = "rwplatform"
    columns = (Column("Hwsku", ".spec.hwsku"), Column("Rules", ".spec.ruleBudget", "integer"))

    spec: PlatformSpec
