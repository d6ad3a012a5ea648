"""Runs `doctor`'s checks on each switch."""

from collections.abc import Iterator, Mapping
from contextlib import AsyncExitStack

from railwright.api.scalars import RELEASES
from railwright.cli.doctor.access import Check, Status, Target, reach
from railwright.cli.doctor.login import login_check, password_checks, settings_checks
from railwright.cli.doctor.vrfs import read_back_check, vrf_checks
from railwright.cli.shared.fleet import on_each_switch
from railwright.common.errors import UserError
from railwright.common.text import counted, listed
from railwright.compiler.device import Device, runs_frrcfgd
from railwright.compiler.features import underlay
from railwright.compiler.features.hashing import compile_hashing
from railwright.configdb.config import Config
from railwright.configdb.invalid import REPAIR_HINT, foreign_errors
from railwright.executor.fabric_reads import credentials_of
from railwright.isolation.backends import BACKEND
from railwright.planner.static.mismatches import wrong_forms
from railwright.planner.switches import lldp
from railwright.sonic.credentials import Credentials
from railwright.sonic.readings import read_facts, read_health, read_lldp
from railwright.sonic.switch import SwitchClient, SwitchError
from railwright.topology.chassis import namespace_of
from railwright.topology.claims import Claim
from railwright.topology.identity import check_identity
from railwright.topology.inputs import Inputs
from railwright.topology.lldp import LldpChecker, LldpResult
from railwright.topology.neighbours import neighbours_of
from railwright.topology.topology import Topology

_MOST_ERRORS = 10


async def examine(inputs: Inputs) -> dict[str, list[Check]]:
    logins = {name: credentials_of(t, inputs) for name, t in inputs.topologies.items()}
    checkers = {name: LldpChecker(topology) for name, topology in inputs.topologies.items()}

    async def one(topology: Topology, name: str) -> list[Check]:
        fabric = topology.fabric.name
        return await _examine(
            topology, name, logins[fabric], checkers[fabric], inputs.claims[fabric]
        )

    return {
        name: [Check("read", "failed", str(found))] if isinstance(found, UserError) else found
        for name, found in (await on_each_switch(inputs, one, "Examining")).items()
    }


async def _examine(
    topology: Topology,
    name: str,
    login: Credentials,
    checker: LldpChecker,
    claims: Mapping[str, Claim],
) -> list[Check]:
    spec = topology.switches[name].spec
    asic = namespace_of(spec, topology.platform(name))
    blocks_writes: Status = "failed" if topology.is_writable(name) else "warning"
    async with AsyncExitStack() as stack:
        access = await reach(Target(spec.management, asic, login, blocks_writes), stack)
        checks = access.checks
        if spec.management.protocol != "Container":
            checks = [*checks, await login_check(spec.management, login.ca, access)]
            checks += password_checks(spec.management, login, access.config)
            checks += settings_checks(access.config)
        if not access.client:
            return checks
        try:
            check_identity(topology, name, access.config)
            facts = await read_facts(access.client, access.config)
        except UserError as error:
            return [*checks, Check("read", "failed", str(error))]
        sessions = await _sessions(access.client, access.config, topology, name)
        neighbours = await read_lldp(access.client) if topology.fabric.spec.lldp.is_read else None
        of_vrfs: list[Check] = []
        if topology.fabric.spec.isolation.backend == "Vrf" and topology.host_ports(name):
            of_vrfs.append(await read_back_check(access.client, blocks_writes))
            of_vrfs += vrf_checks(topology, name, access.config, claims)
    device = Device(topology, name, access.config, facts=facts)
    return [
        *checks,
        _version(device),
        *_forms(device),
        _hwsku(device),
        _gcu(device),
        Check("buffer-model", "ok", "dynamic" if device.is_dynamic else "traditional"),
        _routing(device),
        sessions,
        *of_vrfs,
        *_validity(device, blocks_writes),
        *_capabilities(device),
        *([_rule_capacity(device)] if device.spec.role == "Leaf" else []),
        *(() if neighbours is None else _cabling(checker.judge(name, neighbours))),
    ]


def _version(device: Device) -> Check:
    declared, build, branch = device.spec.sonic_version, device.facts.version, device.facts.branch
    supported = f"Railwright supports {', '.join(RELEASES)}"
    if not branch:
        said = f"{build} names no release" if build else "it does not report its version"
        hint = "compare that with `show version`"
        return Check("version", "warning", f"{said}, so it is taken as {declared}; {hint}")
    if device.facts.is_too_old:
        return Check("version", "failed", f"it runs {build}, and {supported}; upgrade it")
    if branch not in RELEASES:
        hint = f"it is taken as {device.gcu.release}, so try changes on a spare switch first"
        return Check("version", "warning", f"it runs {build}, and {supported}; {hint}")
    if branch != declared:
        hint = f"set spec.sonicVersion to {branch}"
        return Check("version", "warning", f"it runs {build}, not {declared}; {hint}")
    return Check("version", "ok", build)


def _hwsku(device: Device) -> Check:
    declared, found = device.spec.hwsku, device.metadata.get("hwsku")
    if not found:
        hint = "compare that with `show platform summary`"
        return Check("hwsku", "warning", f"it names none, so it is taken as {declared}; {hint}")
    if found != declared:
        return Check("hwsku", "failed", f"it is {found}, not {declared}; correct spec.hwsku")
    return Check("hwsku", "ok", declared)


def _gcu(device: Device) -> Check:
    release, hwsku = device.gcu.release, device.spec.hwsku
    if device.gcu.knows_asic:
        return Check("updater", "ok", f"{release}'s GCU lists {hwsku}")
    since = device.platform.known_to_updater_since
    problem = f"{release}'s GCU does not list {hwsku}, so it refuses buffer and watchdog edits"
    hints = [f"upgrade to {since}"] * bool(since) + ["reload a rendered configuration"]
    is_card = namespace_of(device.spec, device.topology.platform(device.name))
    if not (device.spec.management.direct_load or is_card):
        hints.append("set management.directLoad")
    return Check("updater", "warning", f"{problem}; {', or '.join(hints)}")


def _routing(device: Device) -> Check:
    daemon = "frrcfgd" if runs_frrcfgd(device.metadata) else "bgpcfgd"
    wanted = [f"{f}={v}" for f, v in underlay.MODE.items() if device.metadata.get(f) != v]
    if device.fabric.underlay == "Managed" and wanted:
        problem = f"it runs {daemon}, and underlay: Managed needs {' and '.join(wanted)}"
        hint = "reload a rendered configuration, or set the Fabric's underlay to External"
        return Check("routing", "failed", f"{problem} in DEVICE_METADATA; {hint}")
    return Check("routing", "ok", daemon)


async def _sessions(client: SwitchClient, config: Config, topology: Topology, name: str) -> Check:
    """Reports the BGP sessions that a rollout's health check would see."""
    try:
        health = await read_health(client, config, neighbours_of(topology, name))
    except SwitchError as error:
        return Check("bgp", "warning", f"a rollout would pause here, unable to check it: {error}")
    if peers := listed(sorted(health.unseen)):
        problem = f"gNMI shows neither a session with {peers} nor a route from there"
        hint = "see `show bgp summary`; a rollout can watch those only with protocol Ssh"
        return Check("bgp", "warning", f"{problem}; {hint}")
    return Check("bgp", "ok", f"{counted(len(health.sessions), 'session')} up")


def _forms(device: Device) -> Iterator[Check]:
    """Reports the ports whose port channel, VLAN or sub-interface is not as declared."""
    if wrong := wrong_forms(device.topology, device.name, device.found):
        (port, why), *others = wrong.items()
        also = f" (also {listed(name for name, _ in others)})" if others else ""
        is_managed = device.fabric.underlay == "Managed"
        hint = "`railwright plan` shows the change" if is_managed else "correct it or the Switch"
        yield Check("interfaces", "warning", f"{port}: {why}{also}; {hint}")


def _validity(device: Device, blocks_writes: Status) -> Iterator[Check]:
    invalid = BACKEND.invalid_entries(device.topology, device.name, device.found, device.gcu)
    errors = [f"{listed(invalid, 1)}: an invalid isolation rule; {REPAIR_HINT}"] if invalid else []
    errors += foreign_errors(device.found, device.gcu.release)
    for error in errors[:_MOST_ERRORS]:
        yield Check("entries", blocks_writes, f"every patch is refused for {error}")
    if rest := errors[_MOST_ERRORS:]:
        yield Check("entries", blocks_writes, f"and {len(rest)} more; fix those above to see them")
    if not errors:
        yield Check("entries", "ok", "none is known to block a patch")


def _capabilities(device: Device) -> Iterator[Check]:
    reported = device.facts.capabilities
    has = sorted(name.removesuffix("_CAPABLE") for name, v in reported.items() if v == "true")
    if reported:
        yield Check("capabilities", "ok", listed(has, len(has)) or "none")
    else:
        yield Check("capabilities", "note", "it reports none, so its Platform is used")
    for problem in compile_hashing(device)[1]:
        yield Check("capabilities", "warning", problem)


def _cabling(lldp_result: LldpResult) -> Iterator[Check]:
    for error in lldp_result.errors:
        yield Check("cabling", "failed", f"{error}; {lldp.HINT}")
    if not lldp_result.is_available:
        hint = "see `show lldp table`, and that the login may read APPL_DB"
        yield Check("cabling", "note", f"it shows no LLDP neighbour, so is unchecked; {hint}")
    elif not lldp_result.miscabled:
        yield Check("cabling", "ok", lldp_result.tally)
    unknown = lldp_result.unknown.items()
    if names := listed(f"{p} ({s})" for p, s in unknown if p not in lldp_result.miscabled):
        yield Check("cabling", "note", f"no node or Switch matches the LLDP neighbour on {names}")


def _rule_capacity(device: Device) -> Check:
    budget, capacity = device.topology.rule_budget(device.name), device.facts.rule_capacity
    if capacity is None:
        hint = f"compare the budget of {budget} with `crm show resources acl table`"
        return Check("rule-capacity", "note", f"it does not report one for our table; {hint}")
    if capacity < budget:
        problem = f"its table holds {capacity} rules, and the budget is {budget}"
        return Check("rule-capacity", "warning", f"{problem}; lower isolation.ruleBudget")
    return Check("rule-capacity", "ok", f"{capacity} rules, for a budget of {budget}")
