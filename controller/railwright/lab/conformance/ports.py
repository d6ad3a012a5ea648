"""Railwright's assumptions about ports: addresses, neighbours, and what takes a port down."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from railwright.common.text import listed
from railwright.compiler.markers import INERT
from railwright.configdb.config import Edits, Entry, Key, entries, lookup, merged
from railwright.configdb.limits import PORT_BOUND
from railwright.lab.conformance.assumption import assumes
from railwright.lab.conformance.bench import SCRATCH, Bench, Skip, Untrue
from railwright.lab.conformance.entries import WRED, address_on
from railwright.lab.conformance.rules import deny, make_table, permit, rule_status, set_rules
from railwright.lab.conformance.sets import path_escaping, set_reads_back
from railwright.planner.switches.paths import peers_of
from railwright.sonic.readings import read_health, read_lldp
from railwright.topology.lldp import LldpNeighbour


@assumes(
    "A port's new address shows in STATE_DB, and leaves it once it is removed.",
    dependents="releasing a pod, and handing a port over, where tenants have prefixes",
    needs=path_escaping,
)
async def address_status(bench: Bench) -> None:
    address = f"{bench.network[1]}/29"
    key = Key("INTERFACE", f"{bench.port}|{address}")

    async def state() -> object:
        table = await bench.client.read_table("STATE_DB", "INTERFACE_TABLE")
        return table.get(key.name, {}).get("state")

    async def is_there() -> bool:
        return await state() == "ok"

    async def is_gone() -> bool:
        return not await state()

    await bench.write(address_on(bench, bench.port, address))
    if not await bench.soon(is_there):
        raise Untrue(f"STATE_DB's INTERFACE_TABLE does not have {key.name} as ok")
    await bench.write({key: None})
    if not await bench.soon(is_gone):
        raise Untrue(f"STATE_DB's INTERFACE_TABLE still has {key.name}, which was removed")


@assumes(
    "A port's LLDP neighbour has the far switch's host name and the far port's alias.",
    dependents="checking and discovering the cabling",
)
async def lldp_names(bench: Bench) -> None:
    if not bench.neighbours:
        raise Skip("it needs a known link to another switch")

    async def neighbours() -> dict[str, LldpNeighbour]:
        found = await read_lldp(bench.client)
        return {port: found[port] for port in bench.neighbours if port in found}

    if not await bench.soon(neighbours):
        raise Skip("it has no switch as an LLDP neighbour, so LLDP may be off")
    for port, seen in (await neighbours()).items():
        if seen != bench.neighbours[port]:
            raise Untrue(f"{port} has LLDP neighbour {seen}, not {bench.neighbours[port]}")


@assumes(
    "Each BGP session with a neighbour shows over gNMI, if only as a route to its loopback.",
    dependents="a rollout's health check, partners, and `explain`",
)
async def bgp_sessions(bench: Bench) -> None:
    if bench.client.asks_frr or not any(peer.is_managed for peer in bench.peers):
        raise Skip("it needs gNMI, and a known neighbour with a Managed underlay")

    async def missing_peers() -> list[str]:
        health = await read_health(bench.client, bench.found, bench.peers)
        return sorted(peers_of(bench.found) - {peer.lower() for peer in health.sessions})

    if peers := await bench.until_none(missing_peers):
        raise Untrue(f"it shows no session with {listed(peers)}; compare `show bgp summary`")


@assumes(
    "Rules come and go without taking a port down.",
    dependents="starting and ending a job beside running ones",
    needs=rule_status,
)
async def rules_flap_nothing(bench: Bench) -> None:
    prefix = str(bench.network)
    await make_table(bench)
    async with staying_up(bench):
        await set_rules(bench, PERMIT=permit(bench.ports, prefix), DROP=deny(prefix))
        await set_rules(bench, PERMIT=None)


@assumes(
    "A WRED profile that is in use can be edited in place, and no port goes down.",
    dependents="tuning ECN for a job",
    needs=set_reads_back,
)
async def wred_edit(bench: Bench) -> None:
    field = "green_drop_probability"
    if bench.gcu.edits_all_colours and not _editable(bench, "WRED_PROFILE", field):
        own = Key("WRED_PROFILE", f"{SCRATCH}1")
        await _flap_count(bench)
        await bench.write({own: WRED} | _rebound(bench, "wred_profile", own))
    await _edit_in_place(bench, "WRED_PROFILE", field, 1)


@assumes(
    "A buffer profile that is in use can have its dynamic_th edited, and no port goes down.",
    dependents="tuning the PFC threshold for a job",
    needs=set_reads_back,
)
async def buffer_edit(bench: Bench) -> None:
    await _edit_in_place(bench, "BUFFER_PROFILE", "dynamic_th", -7)


@assumes(
    "Rebinding a queue takes its port down, and brings it back up.",
    dependents="calling such a change disruptive, and the health check that follows it",
    needs=set_reads_back,
)
async def rebinding_flaps(bench: Bench) -> None:
    if "SYSTEM_PORT" in bench.config:
        raise Skip("a VOQ switch's queues are named after system ports, and the GCU flaps none")
    scheduler, before = Key("SCHEDULER", f"{SCRATCH}1"), await _flap_count(bench)

    async def has_flapped() -> bool:
        return (await _link(bench)).get("flap_count") != before

    await bench.write({scheduler: INERT} | _rebound(bench, "scheduler", scheduler))
    if not await bench.soon(has_flapped):
        raise Untrue(f"the flap count of {bench.port} stayed at {before}")
    if not await bench.soon(lambda: _is_up(bench)):
        raise Untrue(f"{bench.port} stayed down")


async def _edit_in_place(bench: Bench, table: str, field: str, least: int) -> None:
    key = _editable(bench, table, field)
    if not key:
        raise Skip(f"{bench.port} has no such profile that only the named ports use")
    value = int(str((lookup(bench.config, key) or {})[field]))
    edits = merged(bench.config, key, {field: str(value - 1 if value > least else value + 1)})
    if reasons := list(bench.gcu.needs_reload(bench.config, edits)):
        raise Skip(f"Railwright does not tune here: {listed(reasons)}")
    async with staying_up(bench):
        await bench.write(edits)
    if lookup(bench.config, key) != edits[key]:
        raise Untrue(f"{key} does not read back as it was edited")


def _editable(bench: Bench, table: str, field: str) -> Key | None:
    """Finds a profile of the port that Railwright could tune: for buffers, a lossless one."""
    users: dict[str, set[str]] = {}
    for key, entry in entries(bench.config, *PORT_BOUND):
        for value in entry.values():
            for name in value if isinstance(value, list) else value.split(","):
                users.setdefault(name, set()).add(key.port)
    for key, entry in entries(bench.config, table):
        ports = users.get(key.name, set())
        is_tunable = field in entry and (table == "WRED_PROFILE" or "xoff" in entry)
        if is_tunable and bench.port in ports and ports.issubset(bench.expendable):
            return key
    return None


def _rebound(bench: Bench, field: str, profile: Key) -> Edits:
    queues = (key for key, _ in entries(bench.config, "QUEUE") if key.port == bench.port)
    queue = next(queues, Key("QUEUE", f"{bench.port}|0"))
    return merged(bench.config, queue, {field: profile.name})


@asynccontextmanager
async def staying_up(bench: Bench) -> AsyncIterator[None]:
    before = await _flap_count(bench)
    yield
    await bench.settle()
    if (after := (await _link(bench)).get("flap_count")) != before:
        raise Untrue(f"the flap count of {bench.port} went from {before} to {after}")


async def _flap_count(bench: Bench) -> object:
    """Returns the port's flap count. The link must be up, or a flap could not be seen."""
    if not await bench.soon(lambda: _is_up(bench)):
        raise Skip(f"{bench.port} has no link, so a flap would not show; name one that is cabled")
    if not (count := (await _link(bench)).get("flap_count")):
        raise Skip(f"APPL_DB has no flap_count for {bench.port}")
    return count


async def _is_up(bench: Bench) -> bool:
    return (await _link(bench)).get("oper_status") == "up"


async def _link(bench: Bench) -> Entry:
    return await bench.client.read_entry("APPL_DB", "PORT_TABLE", bench.port)
