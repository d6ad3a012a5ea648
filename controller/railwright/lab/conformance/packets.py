"""Railwright's assumptions about forwarding, tested with packets between two hosts."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import NamedTuple

from railwright.common.errors import UserError
from railwright.configdb.config import Edits, entries, items_of, missing
from railwright.isolation.names import TABLES
from railwright.lab.conformance.assumption import assumes
from railwright.lab.conformance.bench import Bench, Skip, Untrue
from railwright.lab.conformance.entries import address_on
from railwright.lab.conformance.hosts import Endpoint, HostError
from railwright.lab.conformance.rules import deny, make_table, permit, rule_status, set_rules
from railwright.lab.conformance.sets import path_escaping


class _Path(NamedTuple):
    source: Endpoint
    target: Endpoint
    passes: Callable[[], Awaitable[bool]]
    """Whether the target is reached. It returns False only if the path is proved to work."""
    reaches: Callable[[], Awaitable[bool]]


@assumes(
    "Once Active, a deny rule stops packets, and a permit admits only those from its IN_PORTS.",
    dependents="all isolation: without it, one tenant can reach another",
    needs=rule_status,
)
async def in_ports_drop(bench: Bench) -> None:
    async with two_hosts(bench) as (source, target, passes, _):
        prefix, packets = f"{target.ip}/32", f"packets from {source.port} to {target.ip}"
        await make_table(bench)
        await set_rules(bench, DROP=deny(prefix))
        if await passes():
            raise Untrue(f"{packets} pass an Active rule that drops them")
        await set_rules(bench, OTHERS=permit([target.port], prefix))
        if await passes():
            raise Untrue(f"{packets} pass by a permit whose IN_PORTS is only {target.port}")
        await set_rules(bench, OWN=permit(bench.ports, prefix))
        if not await passes():
            raise Untrue(f"{packets} are dropped although an Active permit lists their port")
        await set_rules(bench, OWN=None)
        if await passes():
            raise Untrue(f"{packets} still pass after their permit has left STATE_DB")


@assumes(
    "A host that has sent traffic is listed, with its port, in APPL_DB's NEIGH_TABLE.",
    dependents="holding a port until its last owner's address no longer leads to it",
    needs=path_escaping,
)
async def neighbour_status(bench: Bench) -> None:
    async with two_hosts(bench) as (source, *_):
        key = f"{source.port}:{source.ip}"

        async def is_listed() -> bool:
            return key in await bench.client.read_table("APPL_DB", "NEIGH_TABLE")

        if not await bench.soon(is_listed):
            raise Untrue(f"it routes for {source.ip}, but NEIGH_TABLE lacks {key}")


def _unbound(bench: Bench) -> Edits:
    """Unbinds the two ports from Railwright's own tables, which would drop every packet."""
    edits: Edits = {}
    for key, table in entries(bench.config, "ACL_TABLE"):
        if key.name in TABLES:
            ports = [port for port in items_of(table.get("ports")) if port not in bench.ports]
            others = {field: value for field, value in table.items() if field != "ports"}
            edits[key] = others | {"ports": ports} if ports else others
    return missing(bench.config, edits)


@asynccontextmanager
async def two_hosts(bench: Bench) -> AsyncIterator[_Path]:
    """Connects two hosts, at addresses that none of the switch's own rules matches.

    The far host has a second address, the control, which shares the path and is never dropped.
    """
    hosts, network = bench.hosts, bench.network
    if not hosts:
        raise Skip("it needs a host on each of two ports")
    near, far = bench.ports
    source = Endpoint(near, str(network[2]), str(network[1]))
    target, control = (Endpoint(far, str(network[n]), str(network[9])) for n in (10, 11))

    async def passes() -> bool:
        if await hosts.reaches(source, target):
            return True
        # Probe twice, in case the link came back just in time for the control.
        if await hosts.reaches(source, control):
            passed = await hosts.reaches(source, target)
            if passed or await hosts.reaches(source, control):
                return passed
        raise Skip(f"{near} stopped reaching {far} at all, so a drop would prove nothing")

    async def detach(endpoint: Endpoint) -> None:
        try:
            await hosts.detach(endpoint)
        except HostError as error:
            raise UserError(f"{error}; remove that address from the host") from None

    ours, theirs = (address_on(bench, end.port, f"{end.gateway}/29") for end in (source, target))
    await bench.write(ours | theirs | _unbound(bench))
    try:
        async with AsyncExitStack() as stack:
            for own, peer in ((source, target), (target, source), (control, source)):
                await hosts.attach(own)
                stack.push_async_callback(detach, own)
                await hosts.route(own, peer)
            reaches = partial(hosts.reaches, source, target)
            if not await bench.soon(reaches):
                raise Skip(f"{near} does not reach {far} even with no rule; check their links")
            yield _Path(source, target, passes, reaches)
    except HostError as error:
        raise Skip(str(error)) from None
