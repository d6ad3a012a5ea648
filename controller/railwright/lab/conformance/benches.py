"""The switches that `lab test` can run on: simulated ones, a lab's, or a spare."""

import secrets
from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple

from railwright.api.platform import PlatformSpec
from railwright.api.scalars import RELEASES
from railwright.api.switch import Management
from railwright.common.errors import UserError
from railwright.common.text import listed, suggest
from railwright.compiler import markers
from railwright.compiler.device import METADATA, Device
from railwright.compiler.factory import factory_config
from railwright.compiler.features.vendor_extensions import hash_fields_of, tables_of
from railwright.configdb.config import Config, entries, lookup
from railwright.configdb.facts import Facts
from railwright.configdb.limits import Gcu
from railwright.executor.connections import ssh_client
from railwright.isolation.names import NO_TENANT, TABLES, owner_in
from railwright.lab.conformance.bench import SCRATCH, Bench
from railwright.lab.conformance.hosts import LinuxHost, LinuxHosts, TwinHosts
from railwright.lab.containers.folder import Lab
from railwright.lab.containers.kinds import container_name
from railwright.lab.containers.running import client_of, containers_of
from railwright.lab.twin import Security, TwinServer, TwinSwitch, lldp
from railwright.lab.twin.pki import Authority
from railwright.planner.render import render
from railwright.sonic.credentials import Credentials
from railwright.sonic.gnmi import GnmiClient
from railwright.sonic.readings import read_health
from railwright.sonic.routes import route_key
from railwright.sonic.switch import SwitchClient
from railwright.topology.cabling import PortId
from railwright.topology.lldp import LldpNeighbour
from railwright.topology.neighbours import neighbours_of
from railwright.topology.platforms import built_in
from railwright.topology.topology import Topology

TIMEOUT_SECONDS = 60.0


class SwitchUnderTest(NamedTuple):
    name: str
    hwsku: str
    version: str
    """The version that the switch reports."""
    bench: Bench


@asynccontextmanager
async def twins(
    topologies: Iterable[Topology], releases: Sequence[str] = ()
) -> AsyncIterator[list[SwitchUnderTest]]:
    """Starts a simulated leaf of each hwsku, on each of `releases` or else on its own release."""
    async with AsyncExitStack() as stack:
        switches, authority = [], Authority()
        login = Credentials("admin", secrets.token_hex(16), authority.certificate)
        identity = authority.issue("twin")
        security = Security(identity, username="admin", password=login.password, ignores_table=True)
        for topology, name in _leaves(topologies):
            config = next(config for switch, config in render(topology, {}) if switch == name)
            for release in releases or [topology.switches[name].spec.sonic_version]:
                twin = _twin(topology, name, config, release)
                server = await stack.enter_async_context(TwinServer([twin], security=security))
                place = {"address": "127.0.0.1", "port": server.ports[name]}
                client = GnmiClient(Management.model_validate(place), login)
                stack.push_async_callback(client.close)
                tested = await _leaf(topology, name, client)
                tested.bench.timeout = 0
                if len(tested.bench.ports) == 2:
                    tested.bench.hosts = TwinHosts(twin)
                switches.append(tested)
        yield switches


@asynccontextmanager
async def of_lab(lab: Lab) -> AsyncIterator[list[SwitchUnderTest]]:
    """Connects to one leaf of each release in a running lab."""
    containers, ends = await containers_of(lab), lab.wiring.host_ends
    async with AsyncExitStack() as stack:
        switches = []
        for topology, name in _leaves(lab.topologies):
            client = client_of(lab, containers, topology, name)
            stack.push_async_callback(client.close)
            tested = await _leaf(topology, name, client)
            hosts = {
                port: LinuxHost(container_name(lab.name, end.node), end.interface)
                for port in tested.bench.ports
                if (end := ends.get(PortId(name, port)))
            }
            if len({host.name for host in hosts.values()}) == 2:
                tested.bench.hosts = LinuxHosts(hosts)
            switches.append(tested)
        yield switches


@asynccontextmanager
async def spare(
    management: Management,
    login: Credentials,
    ports: Sequence[str],
    hosts: Sequence[LinuxHost],
    release: str | None,
) -> AsyncIterator[list[SwitchUnderTest]]:
    is_ssh = management.protocol == "Ssh"
    client = ssh_client(management, login) if is_ssh else GnmiClient(management, login)
    try:
        tested = await _prepare(management.address, client, ports, release, None)
        _require_no_owners(tested.name, tested.bench.found)
        await _require_no_peers(tested.name, client, tested.bench.found)
        if hosts:
            tested.bench.hosts = LinuxHosts(dict(zip(ports[:2], hosts, strict=True)))
        yield [tested]
    finally:
        await client.close()


def _twin(topology: Topology, name: str, config: Config, release: str) -> TwinSwitch:
    platform = Device(topology, name, {}).platform
    tables, fields = tables_of(platform), hash_fields_of(platform)
    twin = TwinSwitch(name, config, release, extra_tables=tables, extra_hash_fields=fields)
    for port, far in _links(topology, name).items():
        twin.lldp[port] = lldp.from_switch(factory_config(topology, far.switch), far.name)
    for far_end in neighbours_of(topology, name):
        own = [route_key(span) for span in far_end.loopbacks + far_end.subnets]
        twin.routes.advertised |= dict.fromkeys(far_end.peers, own)
    return twin


async def _leaf(topology: Topology, name: str, client: SwitchClient) -> SwitchUnderTest:
    """Prepares a simulated or virtual leaf, on which any port's traffic may be affected."""
    ports, release = _two_ports(topology, name), topology.switches[name].spec.sonic_version
    tested = await _prepare(name, client, ports, release, topology.platform(name))
    tested.bench.expendable = tested.bench.found["PORT"].keys()
    tested.bench.peers = neighbours_of(topology, name)
    tested.bench.neighbours = {
        port: LldpNeighbour(far.switch, hardware.alias or far.name)
        for port, far in _links(topology, name).items()
        if (hardware := topology.platform_port(far))
        # A chassis's ASICs use their line card's name.
        and not topology.switches[far.switch].spec.chassis
    }
    return tested


def _links(topology: Topology, switch: str) -> dict[str, PortId]:
    names = (port.name for port in topology.switches[switch].spec.ports)
    return {name: far for name in names if (far := topology.far_end(PortId(switch, name)))}


async def _prepare(
    name: str,
    client: SwitchClient,
    ports: Sequence[str],
    release: str | None,
    platform: PlatformSpec | None,
) -> SwitchUnderTest:
    """Reads a switch and prepares its bench. Raises if the suite must not run on it."""
    config, facts = await client.read_config(), Facts(await client.read_version())
    _require_unmanaged(name, config)
    known = config.get("PORT", {})
    for port in ports:
        if port not in known:
            hint = suggest(port, known, "give SONiC's name for it, not its alias")
            raise UserError(f"{name} has no port {port}; {hint}")
    if not (release := facts.release(release or "")):
        said = f"runs {facts.version}" if facts.version else "does not report its version"
        raise UserError(f"{name} {said}; say with --release which of {listed(RELEASES)} it is like")
    hwsku = str((lookup(config, METADATA) or {}).get("hwsku", ""))
    # Without a Platform, assume that the GCU knows this hwsku: the tests will tell.
    platform = platform or built_in().get(hwsku)
    since = platform.known_to_updater_since if platform else release
    gcu = Gcu(release, since is not None and since <= release)
    bench = Bench(client, config, gcu, ports[:2], ports, timeout=TIMEOUT_SECONDS)
    return SwitchUnderTest(name, hwsku, facts.version or release, bench)


def _require_unmanaged(name: str, config: Config) -> None:
    if lookup(config, markers.OPERATOR):
        raise UserError(f"An operator manages {name}, and a switch has one writer; use another")
    if left := [key for key, _ in entries(config) if key.name.startswith(SCRATCH)]:
        problem = f"{name} has {listed(left, 12)} from a test that is running or was killed"
        raise UserError(f"{problem}; wait for it, or restore the configuration that it saved")


def _require_no_owners(name: str, config: Config) -> None:
    rules = (key.name for key, _ in entries(config, "ACL_RULE") if key.head in TABLES)
    if owners := sorted({owner_in(rule) for rule in rules} - set(NO_TENANT)):
        hint = "use another, or restore it with `railwright unmanage`"
        raise UserError(f"{name} has the rules of {listed(owners)}, so it is not a spare; {hint}")


async def _require_no_peers(name: str, client: SwitchClient, config: Config) -> None:
    """Rejects a switch with BGP sessions. A spine has no ACL rules, but carries every job."""
    health = await read_health(client, config)
    hint = "use another, or once it is drained set `admin_status: down` on each BGP_NEIGHBOR"
    if peers := sorted(health.sessions):
        problem = f"{name} has BGP sessions with {listed(peers)}, so it may carry traffic"
        raise UserError(f"{problem}; {hint}")
    if peers := sorted(health.unseen):
        problem = f"{name} may have BGP sessions with {listed(peers)}, which gNMI does not show"
        raise UserError(f"{problem}; give --ssh, {hint}")


def _leaves(topologies: Iterable[Topology]) -> Collection[tuple[Topology, str]]:
    """Picks a leaf per hwsku and release: the first with two nodes, or else with a port."""
    chosen: dict[tuple[str, str], tuple[int, Topology, str]] = {}
    for topology in topologies:
        for name, switch in topology.switches.items():
            spec = switch.spec
            if spec.role == "Leaf" and spec.ports:
                nodes = min(len({port.peer.node for port in spec.ports} - {None}), 2)
                kind = spec.hwsku, spec.sonic_version
                if kind not in chosen or nodes > chosen[kind][0]:
                    chosen[kind] = nodes, topology, name
    if not chosen:
        raise UserError("There is no leaf with a port among the resources; add the Switches")
    return [(topology, name) for _, topology, name in chosen.values()]


def _two_ports(topology: Topology, switch: str) -> list[str]:
    """Picks two ports, of different nodes if possible: a host reaches its own NICs locally."""
    ports = topology.switches[switch].spec.ports
    by_node = {port.peer.node: port.name for port in reversed(ports) if port.peer.node}
    names = [port.name for port in ports]
    return sorted(names, key=lambda name: name not in by_node.values())[:2]
