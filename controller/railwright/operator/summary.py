"""Summarises fabrics for `railwright status`, from raw objects, any of which may be invalid."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from railwright.api.fabric import OPEN_LABEL
from railwright.api.intent import FabricIntent
from railwright.api.kinds import Resources
from railwright.api.reasons import Reason
from railwright.common.errors import UserError
from railwright.common.text import suggest
from railwright.configdb.config import natural
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import LEASE, POD, Json
from railwright.k8s.names import lease_name
from railwright.k8s.store import API_KINDS, require_crds, without_server_metadata
from railwright.k8s.transport import KubeError
from railwright.manifests.parse import parse
from railwright.operator.quarantine import key_of, quarantined
from railwright.operator.sources.pods import GATED_LABEL, WAITING_PREFIX, key_for, reduce_pod
from railwright.planner.model import Condition, Ready, Refused, Waiting
from railwright.topology.inventory import Inventory
from railwright.topology.port_holders import in_the_way, wants_of

_UNREPORTED = Waiting(Reason.UNREPORTED, "no operator has reported on its present spec")
_DELETING = Waiting(Reason.DELETING, "it has been deleted, and a finalizer keeps it")
_OWN_ROWS = ("Cabled", "Proved")


@dataclass(frozen=True)
class Group:
    """Objects that share a reason, with the message of the first."""

    reason: str
    state: str
    """`Ready`, `Reconciling` or `Stalled`."""
    names: list[str]
    message: str


@dataclass(frozen=True)
class Leader:
    identity: str
    renewed: int
    """Seconds ago, by this machine's clock."""
    expired: bool


@dataclass(frozen=True)
class Budget:
    switch: str
    rules: int
    budget: int


@dataclass(frozen=True)
class Pending:
    """A change that goes ahead once `spec.FIELD.approve` is its hash."""

    field: str
    hash: str
    about: list[str]


@dataclass(frozen=True)
class Summary:
    name: str
    mode: str
    suspended: bool
    open: bool
    ready: Group
    leader: Leader | None
    planes: dict[int, Leader | None]
    """Each plane's leader, while the fabric is split over several replicas."""
    switches: list[Group]
    miscabled: list[Group]
    unproved: list[Group]
    fullest: Budget | None
    jobs: dict[str, list[Group]]
    """By tenant."""
    held: list[Group]
    quarantined: dict[str, list[str]]
    """The intents that keep each node in quarantine."""
    rollout: str
    consent: list[Pending]
    in_the_way: Mapping[str, list[str]]
    """For an intent that waits, the other owners' intents that have its ports."""
    faults: list[Group]
    """Other stalled conditions, of any resource that no other fabric's summary shows."""
    unsettled: list[Group]
    """Like `faults`, for conditions that are in progress or unknown."""
    unread: dict[str, str]
    """Why `leader` or `held` is not known."""

    @property
    def is_all_clear(self) -> bool:
        groups = [self.ready, *self.switches, *(g for own in self.jobs.values() for g in own)]
        problems = self.miscabled, self.unproved, self.faults, self.unsettled, self.unread
        waits = self.held, self.quarantined, self.consent, self.suspended, self.open
        is_led = all(one and not one.expired for one in (self.leader, *self.planes.values()))
        return is_led and all(g.state == "Ready" for g in groups) and not any(problems + waits)


def ready_of(item: Json) -> Condition:
    conditions = {c["type"]: c for c in item.get("status", {}).get("conditions", ())}
    ready = conditions.get("Ready")
    if not ready or ready.get("observedGeneration") != item["metadata"]["generation"]:
        return _UNREPORTED
    kind = Ready if ready["status"] == "True" else Refused if "Stalled" in conditions else Waiting
    return kind(ready["reason"], ready.get("message", ""))


def unmet_conditions(item: Json) -> Iterator[tuple[str, Condition]]:
    """Yields each condition that is not True, with its type. Unknown is given as `Waiting`."""
    if not isinstance(ready := ready_of(item), Ready):
        yield "Ready", ready
    elif item["metadata"].get("deletionTimestamp") and not item["metadata"].get("namespace"):
        yield "Deleted", _DELETING
    for condition in item.get("status", {}).get("conditions", ()):
        # Reconciling and Stalled only repeat Ready, and an untuned job still runs.
        is_own = condition["type"] not in ("Ready", "Reconciling", "Stalled", "Tuned")
        if is_own and condition["status"] != "True":
            kind = Refused if condition["status"] == "False" else Waiting
            yield condition["type"], kind(condition["reason"], condition.get("message", ""))


async def read_leases(client: KubeClient, fabric: Json) -> dict[int | None, Json]:
    """Returns the spec of each Lease that someone holds, by plane. The fabric's is under None."""
    name, status = fabric["metadata"]["name"], fabric.get("status", {})
    namespace, found = status.get("operatorNamespace"), {}
    for plane in (None, *(report["plane"] for report in status.get("planes", ()))):
        lease = await client.find(LEASE, lease_name(name, plane), namespace) if namespace else None
        if lease and lease["spec"].get("holderIdentity"):
            found[plane] = lease["spec"]
    return found


async def summaries(client: KubeClient, only: str | None) -> list[Summary]:
    await require_crds(client)
    objects = {name: await client.list(kind) for name, kind in API_KINDS.items()}
    fabrics = {fabric["metadata"]["name"]: fabric for fabric in objects["Fabric"]}
    if only and only not in fabrics:
        raise UserError(f"There is no Fabric {only}; {suggest(only, fabrics, 'check the context')}")
    if not fabrics:
        raise UserError(f"There is no Fabric at {client.server}; apply one, or check the context")
    held: list[Json] = []
    unread = {}
    try:
        held = await client.list(POD, labels=GATED_LABEL, keep=_gates_of)
    except KubeError as error:
        unread["held"] = str(error)
    found = []
    names = [only] if only else [*fabrics]
    for name in names:
        try:
            leases, failure = await read_leases(client, fabrics[name]), {}
        except KubeError as error:
            leases, failure = {}, {"leader": str(error)}
        found.append(summarise(fabrics[name], objects, held, leases, unread | failure, names))
    return found


def summarise(
    fabric: Json,
    objects: Mapping[str, list[Json]],
    pods: list[Json],
    leases: Mapping[int | None, Json],
    unread: dict[str, str],
    shown: Collection[str] = (),
) -> Summary:
    """`shown` are the fabrics that are being summarised."""
    name, status = fabric["metadata"]["name"], fabric.get("status", {})
    switches, intents = (
        [item for item in objects[kind] if item["spec"]["fabric"] == name]
        for kind in ("Switch", "FabricIntent")
    )
    nodes = defaultdict(list)
    for intent in intents:
        for member in quarantined(intent):
            nodes[member["node"]].append(key_of(intent))
    rollout = status.get("rollout", {})
    rest = grouped(_not_shown_above(objects, name, set(shown) - {name}))
    return Summary(
        name=name,
        mode=fabric["spec"].get("mode", "Observe"),
        suspended=fabric["spec"].get("suspend", False),
        open=OPEN_LABEL in fabric["metadata"].get("labels", {}),
        ready=_by_reason([fabric])[0],
        leader=_leader(leases[None]) if None in leases else None,
        planes=_plane_leaders(status, leases),
        switches=_by_reason(switches),
        miscabled=grouped(_failing(switches, "Cabled")),
        unproved=grouped(_failing(switches, "Proved")),
        fullest=max(_budgets(switches), key=lambda b: b.rules / max(b.budget, 1), default=None),
        jobs=_by_tenant(intents, objects["Tenant"]),
        held=grouped((key_of(p), _why_held(p, name)) for p in pods if name in _gates_of(p)),
        quarantined={node: nodes[node] for node in sorted(nodes, key=natural)},
        rollout=rollout.get("paused") or rollout.get("message", ""),
        consent=[*_pending(status)],
        in_the_way=_in_the_way(objects, name),
        faults=[group for group in rest if group.state == "Stalled"],
        unsettled=[group for group in rest if group.state != "Stalled"],
        unread=unread,
    )


def grouped(conditions: Iterable[tuple[str, Condition]]) -> list[Group]:
    """Groups objects by reason, with the stalled ones first."""
    states = {Refused: "Stalled", Waiting: "Reconciling", Ready: "Ready"}
    groups: dict[tuple[type, str], Group] = {}
    for name, condition in sorted(conditions, key=lambda pair: natural(pair[0])):
        first = Group(condition.reason, states[type(condition)], [], condition.message)
        groups.setdefault((type(condition), condition.reason), first).names.append(name)
    order = [*states.values()]
    return sorted(groups.values(), key=lambda g: (order.index(g.state), -len(g.names), g.reason))


def _by_reason(items: list[Json]) -> list[Group]:
    return grouped((key_of(item), ready_of(item)) for item in items)


def _by_tenant(intents: list[Json], tenants: list[Json]) -> dict[str, list[Group]]:
    names = {n: t["metadata"]["name"] for t in tenants for n in t["spec"].get("namespaces", ())}
    jobs = defaultdict(list)
    for intent in intents:
        jobs[names.get(intent["metadata"]["namespace"], "(no tenant)")].append(intent)
    return {tenant: _by_reason(jobs[tenant]) for tenant in sorted(jobs)}


def _leader(lease: Json) -> Leader:
    renewed = datetime.fromisoformat(lease.get("renewTime", "1970-01-01T00:00:00Z"))
    age = max(round((datetime.now(UTC) - renewed).total_seconds()), 0)
    return Leader(lease["holderIdentity"], age, age > lease.get("leaseDurationSeconds", 0))


def _plane_leaders(status: Json, leases: Mapping[int | None, Json]) -> dict[int, Leader | None]:
    """The fabric's own Lease covers its first plane."""
    planes = sorted(report["plane"] for report in status.get("planes", ()))
    held = {plane: leases.get(None if plane == planes[0] else plane) for plane in planes}
    return {plane: _leader(lease) if lease else None for plane, lease in held.items()}


def _failing(switches: list[Json], name: str) -> Iterator[tuple[str, Condition]]:
    for switch in switches:
        for kind, condition in unmet_conditions(switch):
            if kind == name and isinstance(condition, Refused):
                yield key_of(switch), condition


def _budgets(switches: list[Json]) -> Iterator[Budget]:
    for switch in switches:
        rules, _, budget = switch.get("status", {}).get("rules", "").partition("/")
        if switch["spec"]["role"] == "Leaf" and rules.isdecimal() and budget.isdecimal():
            yield Budget(key_of(switch), int(rules), int(budget))


def _gates_of(item: Json) -> frozenset[str]:
    """Returns the fabrics that hold a pod. An unbound pod waits for the scheduler instead."""
    pod = reduce_pod(item)
    if pod and pod.node and pod.life == "Alive" and not pod.has_passed:
        return pod.held_by
    return frozenset()


def _why_held(pod: Json, fabric: str) -> Condition:
    why = pod["metadata"]["annotations"].get(key_for(WAITING_PREFIX, fabric), "")
    reason, _, message = why.partition(": ")
    if reason.isalpha() and message:
        return Waiting(reason, message)
    hint = "if this lasts with a leader, look for a ReleaseRefused Event"
    return Waiting(Reason.WAITING, why or f"no operator has said why; {hint}")


def _pending(status: Json) -> Iterator[Pending]:
    rollout, revocation = status.get("rollout", {}), status.get("revocation", {})
    if plan := rollout.get("plan"):
        yield Pending("rollout", plan, [rollout.get("message", "")])
    if plan := revocation.get("plan"):
        yield Pending("revocation", plan, revocation.get("intents", []))


def _not_shown_above(
    objects: Mapping[str, list[Json]], fabric: str, others: Collection[str]
) -> Iterator[tuple[str, Condition]]:
    """`others` are the fabrics that have a summary of their own."""
    for kind, items in objects.items():
        for item in items:
            home = key_of(item) if kind == "Fabric" else item["spec"].get("fabric")
            for name, condition in () if home in others else unmet_conditions(item):
                has_row = name == "Ready" or (name in _OWN_ROWS and isinstance(condition, Refused))
                if home != fabric or not has_row:
                    yield f"{kind} {key_of(item)}", condition


def _in_the_way(objects: Mapping[str, list[Json]], fabric: str) -> Mapping[str, list[str]]:
    """Finds the intents that block each waiting one. Its status, which tenants read, names none."""
    intents = [item for item in objects["FabricIntent"] if item["spec"]["fabric"] == fabric]
    if all(isinstance(ready_of(item), Ready) for item in intents):
        return {}
    cabling = (item for kind in ("Fabric", "Switch", "Platform") for item in objects.get(kind, ()))
    parsed = [parse(without_server_metadata(item))[0] for item in (*cabling, *intents)]
    resources = Resources.of(filter(None, parsed))
    if not (topology := Inventory(resources).topologies.get(fabric)):
        return {}
    return in_the_way(wants_of(resources.all(FabricIntent), topology), topology)
