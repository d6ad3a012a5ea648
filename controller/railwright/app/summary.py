"""A fabric at a glance, from the cluster's objects as they are: any of them may have a fault."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from railwright.api.fabric import OPEN_LABEL
from railwright.api.faults import UserError, suggest
from railwright.app.quarantine import key_of, quarantined
from railwright.configdb.config import natural
from railwright.kube.client import LEASE, POD, Json, KubeClient, KubeError, NotFound
from railwright.kube.pods import GATED_LABEL, WAITING_PREFIX, key_for, reduce_pod
from railwright.kube.store import API_KINDS, require_crds
from railwright.plan.model import Ready, Refused, Verdict, Waiting

_UNREPORTED = Waiting("Unreported", "no operator has reported on its present spec")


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
    switches: list[Group]
    miscabled: list[Group]
    unproved: list[Group]
    fullest: Budget | None
    jobs: dict[str, list[Group]]
    """By tenant."""
    held: list[Group]
    quarantined: dict[str, list[str]]
    """The intents that keep each node."""
    rollout: str
    consent: list[Pending]
    faults: list[Group]
    """Of the resources that fabrics share."""
    unread: dict[str, str]
    """Why `leader` or `held` is not known."""


def ready_of(item: Json) -> Verdict:
    conditions = {c["type"]: c for c in item.get("status", {}).get("conditions", ())}
    ready = conditions.get("Ready")
    if not ready or ready.get("observedGeneration") != item["metadata"]["generation"]:
        return _UNREPORTED
    kind = Ready if ready["status"] == "True" else Refused if "Stalled" in conditions else Waiting
    return kind(ready["reason"], ready.get("message", ""))


async def read_lease(client: KubeClient, fabric: Json) -> Json | None:
    """The spec of the fabric's Lease, if someone holds it."""
    name, namespace = fabric["metadata"]["name"], fabric.get("status", {}).get("operatorNamespace")
    try:
        spec = (
            (await client.get(LEASE, f"railwright-{name}", namespace))["spec"] if namespace else {}
        )
    except NotFound:
        return None
    return spec if spec.get("holderIdentity") else None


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
        async for page in client.pages(POD, labels=GATED_LABEL):
            held += filter(_gates_of, page["items"])
    except KubeError as error:
        unread["held"] = str(error)
    found = []
    for name in [only] if only else fabrics:
        try:
            lease, failure = await read_lease(client, fabrics[name]), {}
        except KubeError as error:
            lease, failure = None, {"leader": str(error)}
        found.append(summarise(fabrics[name], objects, held, lease, unread | failure))
    return found


def summarise(
    fabric: Json,
    objects: Mapping[str, list[Json]],
    pods: list[Json],
    lease: Json | None,
    unread: dict[str, str],
) -> Summary:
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
    return Summary(
        name=name,
        mode=fabric["spec"].get("mode", "Observe"),
        suspended=fabric["spec"].get("suspend", False),
        open=OPEN_LABEL in fabric["metadata"].get("labels", {}),
        ready=_by_reason([fabric])[0],
        leader=_leader(lease) if lease else None,
        switches=_by_reason(switches),
        miscabled=_grouped(_failing(switches, "Cabled")),
        unproved=_grouped(_failing(switches, "Proved")),
        fullest=max(_budgets(switches), key=lambda b: b.rules / max(b.budget, 1), default=None),
        jobs=_by_tenant(intents, objects["Tenant"]),
        held=_grouped((key_of(p), _why_held(p, name)) for p in pods if name in _gates_of(p)),
        quarantined={node: nodes[node] for node in sorted(nodes, key=natural)},
        rollout=rollout.get("paused") or rollout.get("message", ""),
        consent=[*_pending(status)],
        faults=_grouped(_faults(objects)),
        unread=unread,
    )


def _grouped(verdicts: Iterable[tuple[str, Verdict]]) -> list[Group]:
    """What needs a person comes first."""
    states = {Refused: "Stalled", Waiting: "Reconciling", Ready: "Ready"}
    groups: dict[tuple[type, str], Group] = {}
    for name, verdict in sorted(verdicts, key=lambda pair: natural(pair[0])):
        first = Group(verdict.reason, states[type(verdict)], [], verdict.message)
        groups.setdefault((type(verdict), verdict.reason), first).names.append(name)
    order = [*states.values()]
    return sorted(groups.values(), key=lambda g: (order.index(g.state), -len(g.names), g.reason))


def _by_reason(items: list[Json]) -> list[Group]:
    return _grouped((key_of(item), ready_of(item)) for item in items)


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


def _failing(switches: list[Json], name: str) -> Iterator[tuple[str, Verdict]]:
    for switch in switches:
        for condition in switch.get("status", {}).get("conditions", ()):
            if (condition["type"], condition["status"]) == (name, "False"):
                yield key_of(switch), Refused(condition["reason"], condition.get("message", ""))


def _budgets(switches: list[Json]) -> Iterator[Budget]:
    for switch in switches:
        rules, _, budget = switch.get("status", {}).get("rules", "").partition("/")
        if switch["spec"]["role"] == "Leaf" and rules.isdecimal() and budget.isdecimal():
            yield Budget(key_of(switch), int(rules), int(budget))


def _gates_of(item: Json) -> frozenset[str]:
    """A pod with no node yet waits for the scheduler, and not for us."""
    pod = reduce_pod(item)
    return pod.held_by if pod and pod.node and pod.life == "Alive" else frozenset()


def _why_held(pod: Json, fabric: str) -> Verdict:
    why = pod["metadata"]["annotations"].get(key_for(WAITING_PREFIX, fabric), "")
    reason, _, message = why.partition(": ")
    if reason.isalpha() and message:
        return Waiting(reason, message)
    untold = (
        "no operator has said why; if that lasts while one leads, look for a ReleaseRefused Event"
    )
    return Waiting("Waiting", why or untold)


def _pending(status: Json) -> Iterator[Pending]:
    rollout, revocation = status.get("rollout", {}), status.get("revocation", {})
    if plan := rollout.get("plan"):
        yield Pending("rollout", plan, [rollout.get("message", "")])
    if plan := revocation.get("plan"):
        yield Pending("revocation", plan, revocation.get("intents", []))


def _faults(objects: Mapping[str, list[Json]]) -> Iterator[tuple[str, Verdict]]:
    fabrics = {key_of(fabric) for fabric in objects["Fabric"]}
    for kind, items in objects.items():
        for item in items if kind != "Fabric" else ():
            if item["spec"].get("fabric") not in fabrics and isinstance(
                v := ready_of(item), Refused
            ):
                yield f"{kind} {key_of(item)}", v
