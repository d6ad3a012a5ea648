"""Fabric: the classes, isolation and write policy of one network."""

from typing import Literal

from pydantic import ConfigDict, Field, model_validator

from railwright.api.balancing import Balancing
from railwright.api.base import (
    Column,
    Label,
    Model,
    Resource,
    Status,
    cel,
    invalid,
    keyed_by,
    require_unique,
)
from railwright.api.gate import Gate
from railwright.api.hosts import Hosts
from railwright.api.isolation import Isolation
from railwright.api.layout import Layout
from railwright.api.leaves import LeavesStatus
from railwright.api.lldp import Lldp
from railwright.api.overlay import Overlay
from railwright.api.placement import Placement
from railwright.api.profile import Ecn, Pfc
from railwright.api.revocation import RevocationPolicy, RevocationStatus
from railwright.api.rollout import RolloutPolicy, RolloutStatus
from railwright.api.scalars import Mode
from railwright.api.secrets import SecretRef
from railwright.api.sites import LongHaul
from railwright.api.telemetry import Telemetry
from railwright.api.workloads import Workloads
from railwright.common.text import suggest

OPEN_LABEL = "railwright.dev/isolation-open"
"""A label, not a field, so that a GitOps sync does not undo `isolation open`."""


class Credentials(Model):
    secret_ref: SecretRef
    """A Secret with the login, the certificates and the SSH keys."""


class TrafficClass(Model):
    model_config = ConfigDict(
        json_schema_extra=cel(
            ("self.lossless || !has(self.pfc)", "pfc needs lossless: true; set it or remove pfc")
        )
    )

    name: Label
    """What profiles call the class."""
    dscp: int = Field(ge=0, le=63)
    """The DSCP that hosts mark it with."""
    pfc_priority: int = Field(ge=1, le=7)
    """Its priority, traffic class and queue. Priority 0 carries everything unclassified."""
    lossless: bool = False
    """Whether PFC protects it. Lossless classes are also ECN-marked and can be tuned."""
    strict: bool = False
    """Served before all weighted classes."""
    weight: int = Field(default=10, ge=1, le=100)
    """Its share of a congested port. Unclassified traffic gets what is left of 100, at least 1."""
    ecn: Ecn = Ecn(min="1Mi", max="2Mi")
    """Marking wherever no job tunes a lossless class. The default is SONiC's own."""
    pfc: Pfc | None = None
    """When to pause wherever no job tunes it. Absent, the platform's headroom row says."""
    external_gbps: float | None = Field(default=None, ge=0, le=100_000)
    """For predictions: its traffic each way between each busy node and the external peers."""

    @model_validator(mode="after")
    def _pfc_is_lossless(self) -> "TrafficClass":
        if self.pfc and not self.lossless:
            raise invalid("has no effect on a lossy class", "set lossless, or remove it", "pfc")
        return self


class FabricSpec(Model):
    model_config = ConfigDict(
        json_schema_extra=cel(
            *(
                (
                    f"self.classes.all(a, self.classes.exists_one(b, a.{field} == b.{field}))",
                    f"two classes have the same {field}; give each its own",
                )
                for field in ("dscp", "pfcPriority")
            ),
            *(
                (
                    f"!has(self.hosts.{field}) || "
                    f"self.classes.exists(c, c.name == self.hosts.{field})",
                    f"hosts.{field} is not one of the classes",
                )
                for field in ("defaultClass", "notificationClass")
            ),
        )
    )

    mode: Mode = "Observe"
    """`Observe` never writes. `Audit` installs the rules, and only counts what they would drop."""
    qos: Literal["Adopt", "Managed"] = "Adopt"
    """`Adopt` keeps the switches' QoS as it is; `Managed` renders it from `classes`."""
    underlay: Literal["External", "Managed"] = "External"
    """`Managed` renders port settings, addresses and BGP."""
    tuning: Literal["Disabled", "WhenAlone", "Always"] = "Disabled"
    """When a job's profile may set a leaf's thresholds. Under `Adopt`, only those of ECN."""
    drift: Literal["Repair", "Report"] = "Repair"
    """What the operator does when someone else edits the base. Isolation is always repaired."""
    suspend: bool = False
    """Stops all writes."""
    credentials: Credentials | None = None
    """How to log in to the switches. Absent, the environment says."""
    classes: list[TrafficClass] = Field(
        default=[], max_length=7, json_schema_extra=keyed_by("name")
    )
    """The kinds of traffic that the fabric tells apart."""
    incast: int = Field(default=8, ge=1, le=1024)
    """Senders to one port at which `validate` checks that ECN marks before PFC pauses."""
    isolation: Isolation
    """How owners are kept apart."""
    layout: Layout | None = None
    """The intended shape. With it, `verify` fails on cabling that departs from it."""
    long_haul: LongHaul = LongHaul()
    """The links between sites."""
    lldp: Lldp = Lldp()
    """How the cabling is checked against what the ports hear."""
    workloads: Workloads = Workloads()
    """Which pods use this fabric."""
    gate: Gate = Gate()
    """How those pods are held until their ports are isolated."""
    hosts: Hosts = Hosts()
    """The nodes' NICs, whose settings follow from `classes`."""
    revocation: RevocationPolicy = RevocationPolicy()
    """When a change that would cut running jobs off waits for consent."""
    rollout: RolloutPolicy = RolloutPolicy()
    """How a change to the base goes across the fabric."""
    balancing: Balancing = Balancing()
    """How traffic is spread over equal paths."""
    placement: Placement = Placement()
    """What schedulers are told of the fabric's shape."""
    telemetry: Telemetry = Telemetry()
    """How the switches' counters are followed."""
    overlays: list[Overlay] = Field(default=[], max_length=32, json_schema_extra=keyed_by("name"))
    """The site's own entries, as templates."""

    @property
    def writable(self) -> bool:
        return self.mode != "Observe" and not self.suspend

    @property
    def lossless_classes(self) -> list[TrafficClass]:
        return sorted((c for c in self.classes if c.lossless), key=lambda c: c.pfc_priority)

    @model_validator(mode="after")
    def _classes_agree(self) -> "FabricSpec":
        classes = self.classes
        require_unique((c.name for c in classes), "class", lambda i: ("classes", i, "name"))
        require_unique((c.dscp for c in classes), "DSCP", lambda i: ("classes", i, "dscp"))
        require_unique(
            (c.pfc_priority for c in classes), "priority", lambda i: ("classes", i, "pfcPriority")
        )
        names, hosts = [c.name for c in classes], self.hosts
        for field, name in (
            ("defaultClass", hosts.default_class),
            ("notificationClass", hosts.notification_class),
        ):
            if name and name not in names:
                hint = suggest(name, names, "add it")
                raise invalid(f"there is no class {name}", hint, "hosts", field)
        return self


class FabricStatus(Status):
    switches: str = ""
    """Active switches that match their desired configuration, of all active ones: `3/4`."""
    operator_namespace: str = ""
    """Where its Lease and ledgers are kept. An operator in any other namespace leaves it alone."""
    rollout: RolloutStatus = RolloutStatus()
    """The change to the base that is waiting, under way or paused."""
    revocation: RevocationStatus = RevocationStatus()
    """The change that would cut running jobs off, while it waits."""
    leaves: LeavesStatus = LeavesStatus()
    """The leaves that are not known to carry `classes` as declared. Their hosts' agents wait."""


class Fabric(Resource):
    """One network: its classes, its isolation, and how much of it Railwright may write."""

    plural = "fabrics"
    short_name = "rwfabric"
    columns = (Column("Mode", ".spec.mode"), Column("Switches", ".status.switches"))

    spec: FabricSpec
    status: FabricStatus = FabricStatus()
