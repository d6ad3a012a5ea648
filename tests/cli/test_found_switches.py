"""Every switch configuration from SONiC's repositories and from the field, adopted by commands.

Each is adopted as it was found, or is refused with a remedy. A refused one then gets that remedy
and no other edit, and must be adopted.
"""

import json
import re
from ipaddress import ip_interface
from pathlib import Path
from typing import NamedTuple

import pytest

from railwright.configdb.config import loads
from railwright.lab.twin_fabric.boot import running_twins
from tests.cli.conftest import command
from tests.configdb.oracle import REAL, real, verdicts
from tests.fabrics import load, resource, spec_of, write
from tests.shared import SHARED, needs_shared

pytestmark = needs_shared
FIELD = SHARED / "data/field"


class Outcome(NamedTuple):
    hosts: int
    """The host ports that are isolated in the end."""
    remedies: set[str] = frozenset()
    """Empty if it is adopted as found."""
    is_one_vlan: bool = False
    lossy: set[str] = frozenset()
    """The classes that PFC is on for, but that `verify` finds not lossless on some port."""


REMOVE, CORRECT, ADD = "remove it", "correct or remove it", "add it, with no fields"
TRUST, NUMBER = "trust it with --external", "a subnet, such as a /31"
DANGLING, SPACE, BREAKOUT = "remove the entry", "write the key without it", "correct the breakout"
ROUTER = "add it, with the switch's local_asn"
FRRCFGD = "set frr_mgmt_framework_config to true"
OUTCOMES = {
    "7060x6-t0-qos": Outcome(96, is_one_vlan=True, lossy={"lossless-3", "lossless-4"}),
    "sn4600c-t1-dynamic": Outcome(0, lossy={"lossless-2", "lossless-6"}),
    "s6000-t0-running": Outcome(24, {REMOVE, CORRECT}, is_one_vlan=True),
    "s6000-t0-pfcwd": Outcome(24, {REMOVE, CORRECT, ADD}, is_one_vlan=True),
    "7800r3a-voq-linecard": Outcome(0, {DANGLING, TRUST}, lossy={"lossless-3", "lossless-4"}),
    "sn4700-t1-dynamic-buffers": Outcome(13, {BREAKOUT, TRUST, NUMBER}),
    "switches-spine-router-type": Outcome(2),
    "switches-numbers-and-nulls": Outcome(2),
    "switches-bgp-unnumbered": Outcome(3, {ROUTER, FRRCFGD}),
    "switches-hosts-on-vlan": Outcome(2, is_one_vlan=True),
    "switches-address-trailing-space": Outcome(2, {SPACE}),
    "switches-hosts-on-portchannel": Outcome(2, {NUMBER, ROUTER}),
}


def test_none_is_left_out():
    configs = {path.stem for path in (SHARED / "data/sonic/configs").iterdir()}
    assert configs | {path.name for path in FIELD.glob("switches-*")} == OUTCOMES.keys()


def found(name):
    if name in REAL:
        return {name: json.loads(json.dumps(real(name)))}
    return {path.stem: json.loads(path.read_bytes()) for path in (FIELD / name).glob("*.json")}


def follow(message, configs, options):
    """Does what a message says, as the switch's owner would, and returns that remedy."""
    switch, place, words = re.fullmatch(r"Switch (\S+): (.*?): (.*)", message).groups()
    config, remedy = configs[switch], words.rpartition("; ")[2]
    table, _, key = place.partition("|")
    if TRUST in remedy:
        options.append(remedy[remedy.index("--external") :])
        return TRUST
    if FRRCFGD in remedy:
        config["DEVICE_METADATA"]["localhost"]["frr_mgmt_framework_config"] = "true"
        return FRRCFGD
    if NUMBER in remedy:
        name = place.split()[0] if remedy.startswith("give it") else remedy.split()[1]
        rows = config.setdefault(
            "INTERFACE" if name in config["PORT"] else "PORTCHANNEL_INTERFACE", {}
        )
        number = int(re.sub("[^0-9]", "", name))
        rows |= {name: rows.get(name, {}), f"{name}|172.30.{number}.0/31": {}}
        return NUMBER
    if remedy == BREAKOUT:  # Its true breakout is not known, so each port gets a lane.
        for lane, port in enumerate(config["PORT"].values()):
            port["lanes"] = str(lane)
    elif remedy == SPACE:
        config[table][key.strip()] = config[table].pop(key)
    elif remedy == ROUTER:
        asn = config["DEVICE_METADATA"]["localhost"]["bgp_asn"]
        config["BGP_GLOBALS"] = {"default": {"local_asn": asn}}
    elif remedy == ADD:
        config[table][key.partition("|")[0]] = {}
    elif remedy.startswith(DANGLING):
        del config[table][key]
        return DANGLING
    else:
        del config[table][key.split()[0]][key.split()[1]]
    return remedy


async def imported(configs, options=()):
    Path("saved").mkdir(exist_ok=True)
    for name, config in configs.items():
        Path("saved", f"{name}.json").write_text(json.dumps(config))
    return await command(f"import switches saved {' '.join(options)} -o json")


def completed(result):
    """Makes the only edits that the comments ask for here, and enforces in one batch."""
    fabric = spec_of(result["resources"], "backend")
    fabric |= {"mode": "Enforce", "rollout": {"canary": 3, "maxUnavailable": 3, "soakSeconds": 0}}
    if "a placeholder, since no host port was found" in str(result["unknown"]):
        fabric["isolation"]["protectedPrefixes"] = ["172.30.0.0/16"]
    tenants = (resource("Tenant", name, {"namespaces": [name]}) for name in ("red", "blue"))
    return [*result["resources"], *tenants]


def job(tenant, nodes):
    document = resource(
        "FabricIntent", "job", {"fabric": "backend", "members": [{"node": n} for n in nodes]}
    )
    document["metadata"]["namespace"] = tenant
    return document


def booted(documents, configs):
    return running_twins(
        load(documents), {n: loads(json.dumps(c).encode()) for n, c in configs.items()}
    )


async def run(twins, line, *more, status=0):
    write(Path("site.yaml"), [*twins.manifests, *more])
    # These twins apply a control-plane ACL at once, so there is nothing to wait for.
    return await command(f"{line} -f site.yaml", status, control_plane=0)


def state_of(twins):
    return {name: twin.config for name, twin in twins.server.switches.items()}


@pytest.mark.parametrize("name", OUTCOMES)
async def test_it_is_adopted_as_found_or_once_its_owner_has_done_as_told(
    name, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    configs, options, outcome = found(name), [], OUTCOMES[name]
    result = await imported(configs)
    if result["invalid"]:
        # SONiC's own models agree, except about lanes, which the updater checks in code.
        assert BREAKOUT in outcome.remedies or any(verdicts([*configs.values()], "202605"))
        async with booted(completed(result), configs) as twins:
            before = state_of(twins)
            assert "InvalidEntries" in await run(twins, "apply", status=1)
            assert state_of(twins) == before
    told = *result["refused"], *result["invalid"], *(m for m in result["unknown"] if FRRCFGD in m)
    remedies = {follow(message, configs, options) for message in told}
    assert remedies == outcome.remedies
    result = await imported(configs, options) if remedies else result
    assert (result["refused"], result["invalid"]) == ([], [])
    assert ("railwright split-vlan" in str(result["unknown"])) == outcome.is_one_vlan

    documents = completed(result)
    topology = load(documents).topologies["backend"]
    assert len(topology.hosts) == outcome.hosts
    # A VLAN's nodes are one job's. Elsewhere, the last node is another tenant's.
    nodes = [*topology.nodes]
    split = len(nodes) - (len(nodes) > 1 and not outcome.is_one_vlan)
    jobs = [job(t, own) for t, own in (("red", nodes[:split]), ("blue", nodes[split:])) if own]
    async with booted(documents, configs) as twins:
        original = state_of(twins)
        await run(twins, "validate", *jobs)
        await run(twins, "plan --current saved", *jobs)
        if outcome.is_one_vlan:
            shared = job("red", nodes[:1]), job("blue", nodes[1:])
            refusal = await run(twins, "plan --current saved", *shared, status=1)
            assert re.search("Vlan(40|1000).*split-vlan", refusal), refusal
        await run(twins, "apply --allow-disruption", *jobs)
        if outcome.lossy:
            findings = (await run(twins, "verify -o json", *jobs, status=1))["findings"]
            assert {finding["kind"] for finding in findings} == {"LossyClass"}
            assert {*re.findall("class (lossless-.)", str(findings))} == outcome.lossy
            fabric = spec_of(twins.manifests[1:], "backend")
            fabric["classes"] = [c for c in fabric["classes"] if c["name"] not in outcome.lossy]
        assert "Proved on backend" in await run(twins, "verify", *jobs)
        for port in (port for node in nodes[:split] for port in topology.nodes[node]):
            leaf = twins.server.switches[port.switch]
            assert not leaf.send(port.name, "203.0.113.9")
            for node in (nodes[0], nodes[-1]):
                far = topology.ports[topology.nodes[node][0]]
                if far.peer.node != topology.ports[port].peer.node:
                    address = str(ip_interface(far.addresses[0]).ip + 1)
                    assert leaf.send(port.name, address) == (node in nodes[:split])
        await run(twins, "unmanage --all", *jobs)
        assert state_of(twins) == original
        assert not any(twin.flaps for twin in twins.server.switches.values())
