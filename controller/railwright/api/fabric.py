"""Fabric: the classes, isolation and write policy of one network."""

from typing import Literal

from pydantic import Field, model_validator

from railwright.api.balancing import Balancing
from railwright.api.base import Column, Label, Model, Resource, Status
from railwright.api.constraints import invalid, keyed_by, model_rules, named_list, require_unique
from railwright.api.gate import Gate
from railwright.api.hosts import Hosts
from railwright.api.isolation import Isolation
from railwright.api.layout import Layout
from railwright.api.leaves import LeavesStatus
from railwright.api.lldp import Lldp
from railwright.api.placement import Placement
from railwright.api.planes import FabricPlaneStatus
from railwright.api.profile import Ecn, Pfc
from railwright.api.revocation import RevocationPolicy, RevocationStatus
from railwright.api.rollout import RolloutPolicy, RolloutStatus
from railwright.api.scalars import Mode
from railwright.api.secrets import SecretRef
from railwright.api.sites import LongHaul
from railwright.api.telemetry import Telemetry
from railwright.api.templates import ConfigTemplate
from railwright.api.workloads import Workloads
from railwright.common.text import suggest

OPEN_LABEL = "railwright.dev/isolation-open"
"""Set by `isolation open`. It is a label, not a field, so that a GitOps sync keeps it."""


class Credentials(Model):
    secret_ref: SecretRef
    """A Secret with the login, the certificates and the SSH keys."""


class TrafficClass(Model):
    model_config = model_rules(
        ("self.lossless || !has(self.pfc)", "pfc needs lossless: true; set it or remove pfc")
    )

    name: Label
    """The name by which TrafficProfiles refer to the class."""
    dscp: int = Field(ge=0, le=63)
    """The DSCP with which hosts mark its packets."""
    pfc_priority: int = Field(ge=1, le=7)
    """Its priority, traffic class and queue. Priority 0 carries everything unclassified."""
    lossless: bool = False
    """Whether PFC protects it. Lossless classes are also ECN-marked and can be tuned."""
    strict: bool = False
    """Whether it has strict priority over all weighted classes."""
    weight: int = Field(default=10, ge=1, le=100)
    """Its share of a congested port. Unclassified traffic gets the rest of 100, at least 1."""
    ecn: Ecn = Ecn(min="1Mi", max="2Mi")
    """A lossless class's ECN marking where no job tunes it. The default is SONiC's own."""
    pfc: Pfc | None = None
    """Its pause threshold where no job tunes it. Defaults to the Platform's headroom row's."""
    external_gbps: float | None = Field(default=None, ge=0, le=100_000)
    """For predictions: its traffic each way between each busy node and external peers."""

    @model_validator(mode="after")
    def _pfc_is_lossless(self) -> "TrafficClass":
        if self.pfc and not self.lossless:
            raise invalid("has no effect on a lossy class", "set lossless, or remove it", "pfc")
        return self


def _distinct_rule(field: str) -> tuple[str, str]:
    rule = f"self.classes.all(a, self.classes.exists_one(b, a.{field} == b.{field}))"
    return rule, f"two classes have the same {field}; give each its own"


def _known_class_rule(field: str) -> tuple[str, str]:
    rule = f"!has(self.hosts.{field}) || self.classes.exists(c, c.name == self.hosts.{field})"
    return rule, f"hosts.{field} is not one of the classes"


class FabricSpec(Model):
    model_config = model_rules(
        *map(_distinct_rule, ("dscp", "pfcPriority")),
        *map(_known_class_rule, ("defaultClass", "notificationClass")),
    )

    mode: Mode = "Observe"
    """`Observe` never writes. `Audit` counts what the rules would drop. `Enforce` drops it."""
    qos: Literal["Adopt", "Managed"] = "Adopt"
    """`Adopt` keeps the switches' QoS as it is; `Managed` renders it from `classes`."""
    underlay: Literal["External", "Managed"] = "External"
    """`Managed` renders port settings, addresses and BGP."""
    tuning: Literal["Disabled", "WhenAlone", "Always"] = "Disabled"
    """When a job's profile may set a leaf's thresholds. Under `Adopt`, only ECN is tuned."""
    drift: Literal["Repair", "Report"] = "Repair"
    """What to do when someone edits the static configuration. Isolation is always repaired."""
    suspend: bool = False
    """Stops all writes."""
    credentials: Credentials | None = None
    """How to log in to the switches. If unset, they are read from the environment."""
    classes: list[TrafficClass] = named_list(max_length=7)
    """The fabric's traffic classes."""
    incast: int = Field(default=8, ge=1, le=1024)
    """The number of senders to one port at which `validate` checks that ECN precedes PFC."""
    isolation: Isolation
    """How tenants and jobs are isolated from each other."""
    layout: Layout | None = None
    """The intended topology. If set, `verify` fails on cabling that does not match it."""
    long_haul: LongHaul = LongHaul()
    """The links between sites."""
    lldp: Lldp = Lldp()
    """How the cabling is checked against LLDP neighbours."""
    workloads: Workloads = Workloads()
    """Which pods use this fabric."""
    gate: Gate = Gate()
    """The start gate: an init container that holds those pods until their ports are isolated."""
    hosts: Hosts = Hosts()
    """The nodes' NICs, whose settings are derived from `classes`."""
    revocation: RevocationPolicy = RevocationPolicy()
    """When a change that would disconnect running jobs needs approval."""
    rollout: RolloutPolicy = RolloutPolicy()
    """How a change to the static configuration is rolled out."""
    balancing: Balancing = Balancing()
    """How traffic is spread over equal paths."""
    placement: Placement = Placement()
    """What topology information is published for schedulers."""
    telemetry: Telemetry = Telemetry()
    """How the switches' counters are collected."""
    overlays: list[ConfigTemplate] = named_list(max_length=32)
    """Configuration templates, which add your own CONFIG_DB entries."""

    @property
    def writable(self) -> bool:
        return self.mode != "Observe" and not self.suspend

    @property
    def lossless_classes(self) -> list[TrafficClass]:
        return sorted((c for c in self.classes if c.lossless), key=lambda c: c.pfc_priority)

    @property
    def default_class(self) -> TrafficClass | None:
        if name := self.hosts.default_class:
            return self.class_named(name)
        return max(self.lossless_classes, key=lambda c: c.weight, default=None)

    def class_named(self, name: str) -> TrafficClass | None:
        return next((c for c in self.classes if c.name == name), None)

    @model_validator(mode="after")
    def _classes_agree(self) -> "FabricSpec":
        classes = self.classes
        require_unique((c.name for c in classes), "class", "classes", "name")
        require_unique((c.dscp for c in classes), "DSCP", "classes", "dscp")
        require_unique((c.pfc_priority for c in classes), "priority", "classes", "pfcPriority")
        names, hosts = [c.name for c in classes], self.hosts
        used = {"defaultClass": hosts.default_class, "notificationClass": hosts.notification_class}
        for field, name in used.items():
            if name and name not in names:
                hint = suggest(name, names, "add it")
                raise invalid(f"there is no class {name}", hint, "hosts", field)
        return self


class FabricStatus(Status):
    switches: str = ""
    """How many active switches match their desired configuration, such as `3/4`."""
    operator_namespace: str = ""
    """The namespace of its Lease and ledgers. Operators in other namespaces ignore it."""
    rollout: RolloutStatus = RolloutStatus()
    """The change to the static configuration that is waiting, in progress or paused."""
    revocation: RevocationStatus = RevocationStatus()
    """The change that would disconnect running jobs, while it waits for approval."""
    leaves: LeavesStatus = LeavesStatus()
    """Leaves not known to carry `classes` as declared. The agents on their hosts wait."""
    planes: list[FabricPlaneStatus] = Field(default=[], json_schema_extra=keyed_by("plane"))
    """What each plane's leader reports, while the fabric is split over several replicas."""


class Fabric(Resource):
    """One network: its classes, its isolation, and how much of it Railwright may write."""

    plural = "fabrics"
    short_name = "rwfabric"
    columns = (Column("Mode", ".spec.mode"), Column("Switches", ".status.switches"))

    spec: FabricSpec
    status: FabricStatus = FabricStatus()
