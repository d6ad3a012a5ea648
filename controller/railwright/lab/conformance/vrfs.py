"""Railwright's assumptions about VRFs: how a port moves between them, and what they separate."""

from collections.abc import Mapping

from railwright.configdb.config import Edits, Key, merged
from railwright.configdb.facts import DEFAULT_ROUTER, Interfaces
from railwright.configdb.interfaces import VRF_NAME
from railwright.configdb.static_routes import route_key, route_to_neighbours
from railwright.lab.conformance.assumption import assumes
from railwright.lab.conformance.bench import SCRATCH, Bench, Skip, Untrue
from railwright.lab.conformance.entries import require_routable
from railwright.lab.conformance.hosts import Endpoint
from railwright.lab.conformance.packets import two_hosts
from railwright.lab.conformance.ports import staying_up
from railwright.lab.conformance.rules import deny, make_table, set_rules
from railwright.lab.conformance.sets import path_escaping
from railwright.sonic.readings import read_interfaces

_FIRST, _SECOND = (f"Vrf{SCRATCH}{n}" for n in (1, 2))


@assumes(
    "A removed interface leaves the ASIC. Added with a VRF, it is in that VRF's virtual router.",
    dependents="the VRF back end: handing a port over, and releasing a pod",
    needs=path_escaping,
)
async def vrf_move(bench: Bench) -> None:
    routers = {await _move(bench, port, _FIRST) for port in bench.ports}
    if len(routers) > 1:
        raise Untrue(f"two ports of {_FIRST} are in different virtual routers")
    if await _move(bench, bench.port, _SECOND) in routers:
        raise Untrue(f"{_FIRST} and {_SECOND} are one virtual router")


@assumes(
    "An edit of an interface's vrf_name is accepted, and leaves it in the VRF that it was in.",
    dependents="the VRF back end: moving a port in two Sets",
    needs=vrf_move,
)
async def vrf_edit_ignored(bench: Bench) -> None:
    port, router = bench.port, await _move(bench, bench.port, _FIRST)
    await bench.write(_bound(bench, port, _SECOND))
    await bench.settle()
    vrfs, routers = await _read(bench)
    if (vrfs.get(port), routers.get(port)) != (_FIRST, router):
        raise Untrue(f"{port} left {_FIRST} when its vrf_name was edited")


@assumes(
    "A port moves between VRFs without going down.",
    dependents="the VRF back end: starting a job without waiting for its links",
    needs=vrf_move,
)
async def vrf_move_flaps_nothing(bench: Bench) -> None:
    async with staying_up(bench):
        await _move(bench, bench.port, _FIRST)
        await _move(bench, bench.port, _SECOND)


@assumes(
    "Hosts reach each other only within a VRF, and a port's ACL rules still apply there.",
    dependents="the VRF back end: without it, one tenant can reach another",
    needs=vrf_move,
)
async def vrf_separates(bench: Bench) -> None:
    async with two_hosts(bench) as (source, target, passes, reaches):
        packets = f"packets from {source.port} to {target.ip}"
        await make_table(bench)
        await _move_host(bench, source, _FIRST)
        await _move_host(bench, target, _SECOND)
        await bench.settle()
        if await reaches():
            raise Untrue(f"{packets} pass from one VRF to another")
        # This also shows that the links worked all along.
        await _move_host(bench, target, _FIRST)
        if not await bench.soon(reaches):
            raise Untrue(f"{packets} do not pass within {_FIRST}")
        await set_rules(bench, DROP=deny(f"{target.ip}/32"))
        if await passes():
            raise Untrue(f"{packets} pass an Active rule that drops them, within {_FIRST}")


@assumes(
    "Static routes with nexthop-vrf carry packets between a VRF and the default one.",
    dependents="the VRF back end: services under a Managed underlay",
    needs=vrf_move,
)
async def vrf_leak(bench: Bench) -> None:
    async with two_hosts(bench) as (source, target, _, reaches):
        if (await _read(bench))[0].get(target.port):
            raise Skip(f"{target.port} is not in the default VRF; name another second port")
        await _move_host(bench, source, _FIRST)
        routes: Edits = {}
        for vrf, end, its_vrf in ((_FIRST, target, "default"), ("default", source, _FIRST)):
            prefix, route = route_to_neighbours(end.port, its_vrf, f"{end.gateway}/30")
            routes[route_key(vrf, prefix)] = route
        await bench.write(routes)
        if not await bench.soon(reaches):
            raise Untrue(f"{source.ip} in {_FIRST} does not reach {target.ip} by leaked routes")


async def _move_host(bench: Bench, host: Endpoint, vrf: str) -> None:
    await _move(bench, host.port, vrf)
    await bench.write({Key("INTERFACE", f"{host.port}|{host.gateway}/29"): {}})


async def _move(bench: Bench, port: str, vrf: str) -> str:
    """Moves a port without its addresses, and returns its virtual router."""

    async def is_gone() -> bool:
        return not any(port in table for table in await _read(bench))

    async def is_there() -> bool:
        vrfs, routers = await _read(bench)
        return vrfs.get(port) == vrf and routers.get(port, DEFAULT_ROUTER) != DEFAULT_ROUTER

    require_routable(bench, port)
    if any(name == port and ":" in ip for name, ip in (await _interfaces(bench)).neighbours):
        raise Skip(f"{port} has IPv6 neighbours, which would keep its interface in the ASIC")
    await bench.remove_interface(port)
    if not await bench.soon(is_gone):
        raise Untrue(f"{port} is still in STATE_DB or the ASIC after its interface was removed")
    await bench.write(_bound(bench, port, vrf))
    if not await bench.soon(is_there):
        raise Untrue(f"STATE_DB and the ASIC do not both show {port} in {vrf}")
    return (await _read(bench))[1].get(port, "")


def _bound(bench: Bench, port: str, vrf: str) -> Edits:
    return merged(bench.config, Key("VRF", vrf), {}) | {Key("INTERFACE", port): {VRF_NAME: vrf}}


async def _read(bench: Bench) -> tuple[Mapping[str, str], Mapping[str, str]]:
    """Returns each interface's VRF in STATE_DB, and its virtual router in the ASIC."""
    found = await _interfaces(bench)
    return found.vrfs, found.routers or {}


async def _interfaces(bench: Bench) -> Interfaces:
    found = await read_interfaces(bench.client, routers=True)
    if not found:
        raise Skip("this login may not read STATE_DB or APPL_DB")
    if found.routers is None:
        raise Untrue("ASIC_DB's router interfaces cannot be read; check the login's roles")
    return found
