"""The responses of the dashboard's API. A field with no value is left out."""

from typing import Literal

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from railwright.api.layout import Role
from railwright.api.prediction import PredictionStatus
from railwright.counters.congestion import Level

State = Literal["Ready", "Reconciling", "Stalled"]


class ApiModel(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )


class Problem(ApiModel):
    detail: str
    own_namespace: str | None = None
    """With 403, the namespace of the token's ServiceAccount, where it may have more rights."""


class Fabrics(ApiModel):
    user: str
    fabrics: list[str]


class Condition(ApiModel):
    state: State
    reason: str
    message: str | None = None


class FabricResponse(ApiModel):
    live: bool
    """Whether the leader of every plane answered. Only they know diffs, drift and counters."""
    planes: list[int] | None = None
    """The planes whose leaders answered, while the fabric is split over several replicas."""
    stale: bool
    """Whether the replica that answered has lost touch with the cluster."""


class SwitchRow(ApiModel):
    name: str
    group: int
    """An index into `groups`."""
    state: State
    reason: str
    host_ports: int | None = None
    tenants: dict[str, int] | None = None
    """How many host ports each tenant has."""
    congestion: Level | None = None
    """Absent if no counters are arriving."""
    pending: int | None = None
    """Static entries that differ from the resources, or entries that a Set in flight changes."""
    drifted: bool | None = None
    """Whether someone else changed configuration that had been applied."""


class Group(ApiModel):
    site: str | None = None
    plane: int
    role: Role


class Bundle(ApiModel):
    """All the cables between two groups, or between two switches."""

    ends: tuple[int, int]
    cables: int
    gbps: int
    congestion: Level | None = None
    """Set for a link between switches, if it is among the five worst ports of either."""


class Overview(FabricResponse):
    name: str
    mode: str
    suspended: bool
    condition: Condition
    nodes: int
    groups: list[Group]
    switches: list[SwitchRow]
    unloaded: dict[str, Condition]
    """The Switches that are invalid, and so cannot be placed on the map."""
    bundles: list[Bundle]
    """Their ends index `groups`."""
    links: list[Bundle] | None = None
    """Their ends index `switches`. Absent where there are too many to draw."""
    sample_seconds: float | None = None
    """The time between counter samples."""


class Traffic(ApiModel):
    """What a job's ports on the leaves have counted since its release."""

    seconds: float
    coverage: float
    """The share of its ports and of that time that was counted."""
    sent_bytes: int
    """Bytes sent by the job's hosts."""
    pauses: int
    marked_packets: int
    lossless_drops: int
    storms: int


class JobRow(ApiModel):
    namespace: str
    name: str
    """The name of the job's FabricIntent."""
    title: str
    """The name of the job's workload, if it has one."""
    kind: str
    tenant: str | None = None
    nodes: int
    created: str
    state: State
    reason: str
    gate_seconds: float | None = None
    """The longest that one of its pods was held."""
    share: str | None = None
    bus_bandwidth: str | None = None


class Trouble(Condition):
    """Objects that share a reason, with the message of the first."""

    count: int
    names: list[str]
    """The first few objects, each as its kind and name."""


class Jobs(FabricResponse):
    jobs: list[JobRow]
    elsewhere: list[Trouble]
    """Stalled, progressing or unknown conditions of any resource, except this fabric's rows.

    With a namespace, only those of its intents.
    """


class JobDetail(FabricResponse):
    job: JobRow
    conditions: dict[str, Condition]
    profile: str | None = None
    load_balancing: str | None = None
    prediction: PredictionStatus | None = None
    """A model's estimate."""
    leaves: dict[str, int]
    """How many ports the job claims on each leaf."""
    node_names: list[str]
    traffic: Traffic | None = None
    in_the_way: list[str] | None = None
    """Other owners' intents that hold ports it needs. Only for users who may read everything."""
    obstacle: str | None = None
    """Why the job waits, unredacted. Only from the leader, for users who may read everything."""


class FieldChange(ApiModel):
    name: str
    before: str | None = None
    after: str | None = None


class EntryChange(ApiModel):
    key: str
    action: Literal["Add", "Change", "Remove"]
    fields: list[FieldChange]


class Diff(ApiModel):
    stage: str
    standing: Literal["InFlight", "Next", "Waiting", "Refused"]
    """`Next` is sent as soon as the Fabric lets anything be written."""
    drifted: bool
    note: str | None = None
    interrupts: list[str]
    count: int
    entries: list[EntryChange]
    """The first few of the `count` entries, with secrets hidden."""


class PortRow(ApiModel):
    name: str
    gbps: int | None = None
    peer: str
    peer_port: str | None = None
    leads_to: Literal["Node", "Switch", "External"]
    tenant: str | None = None
    """The tenant that holds the port."""
    wanted_by: list[str] | None = None
    """Other tenants that claim it."""
    congestion: Level | None = None


class HotPort(ApiModel):
    port: str
    level: Level
    utilization: float
    pauses_per_second: float
    marked_share: float | None = None
    drops: int


class Counters(ApiModel):
    state: str
    problem: str | None = None
    level: Level | None = None
    worst: list[HotPort] = []


class SwitchDetail(FabricResponse):
    name: str
    group: Group
    hwsku: str
    address: str
    phase: str | None = None
    version: str | None = None
    rules: str | None = None
    lossless: str | None = None
    conditions: dict[str, Condition]
    jobs: list[str]
    """Each as `namespace/name`."""
    ports: list[PortRow]
    counters: Counters | None = None
    diffs: list[Diff] | None = None
    """Absent where the switch's present configuration is not known."""
    breaches: list[str] = []
    """How isolation that was in force has been broken."""
