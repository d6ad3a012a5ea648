"""After an edit, a Planner that kept what it could equals one that started afresh."""

import copy
import os
from collections import Counter
from dataclasses import replace
from unittest import mock

import pytest

from railwright.planner.ports.allocator import PortAllocator
from railwright.planner.ports.records import to_record
from railwright.planner.rollout.backlog import Backlog
from railwright.planner.rollout.batching import Batches
from railwright.planner.static import compiled as compiling
from railwright.planner.static.cache import ConfigCache
from railwright.topology.inventory import Inventory
from railwright.topology.lldp import LldpNeighbour
from tests.chassis.systems import chassis
from tests.fabrics import clos, spec_of, two_tiers
from tests.planner.rig import Rig
from tests.planner.samples import RED, compact, with_prefixes
from tests.planner.simulation import Simulation
from tests.topology.edits import Editor

SEEDS = range(int(os.environ.get("RAILWRIGHT_SEEDS", "2")))


def forked(planner):
    """A copy that shares only what never changes."""
    shared = [planner.topology, planner.topology.whole, *planner.allocator.claims.values()]
    shared += [
        part for n, view in planner.views.items() for part in (planner.configs[n], view.config)
    ]
    return copy.deepcopy(planner, {id(item): item for item in shared})


def rebuilt(planner, topology, claims):
    """A Planner that has the same reads and records, and has worked out everything anew."""
    fresh, everything = forked(planner), set(topology.forwarding_switches)
    fresh.backlog = Backlog(fresh.context, fresh.configs.behind, fresh.rollout_state)
    with (
        mock.patch.object(PortAllocator, "can_follow", return_value=False),
        mock.patch.object(ConfigCache, "affected", return_value=everything),
    ):
        fresh.update_topology(topology, claims)
    return fresh


def next_sets(planner):
    return {n: (c := planner.next_change(n)) and (c.stage, c.edits) for n in planner.views}


def answers(planner):
    allocator, batches = planner.allocator, Batches(planner)
    ports = {port for claim in allocator.claims.values() for port in claim.ports}
    ports.update(planner.topology.hosts)
    owners = {claim.owner for claim in allocator.claims.values()}
    return {
        "compiled": {name: replace(planner.configs[name], found={}) for name in planner.views},
        "next Sets": next_sets(planner),
        "switches": {name: planner.switch_status(name) for name in planner.views},
        "claims": {key: planner.claim_status(key) for key in allocator.claims},
        "records": {key: to_record(key, allocator) for key in allocator.claims},
        "assigned": allocator.assigned.owner_of,
        "granted": allocator.granted.owner_of,
        "references": {port: allocator.references.owners(port) for port in ports},
        "reaches": {owner: allocator._members(owner).addresses for owner in owners},
        "rules": {name: allocator.budget.needed(name) for name in planner.views},
        "lldp": (allocator.lldp.of, allocator.lldp.barred, allocator.lldp.unfiltered),
        "open": [planner.open_leaves._state(name) for name in planner.topology.switches],
        "rollout": (planner.configs.behind, batches.proposal(""), batches.choose()),
    }


def edit_at_random(planner, editor, edits, seen, planes=None):
    """Makes the edits to a copy. Each claim keeps its nodes, and sometimes its former ports."""
    planner, inventory = forked(planner), Inventory(editor.resources())
    first = planner.allocator.claims.copy()
    nodes = {k: {planner.topology.hosts[p].node for p in c.ports} for k, c in first.items()}
    for _ in range(edits):
        editor.edit()
        inventory = Inventory(editor.resources(), inventory)
        topology = inventory.topologies["f"].of_planes(planes or range(64))
        claims = {}
        for key, claim in first.items():
            ports = {port for node in nodes[key] for port in topology.nodes.get(node, ())}
            ports = {port for port in ports if topology.switches[port.switch].spec.forwards}
            ports |= claim.ports if editor.die.random() < 0.2 else set()
            claims[key] = replace(claim, ports=frozenset(ports))
        before, allocator = next_sets(planner), planner.allocator
        fresh = rebuilt(planner, topology, claims)
        dirty = planner.update_topology(topology, claims, planner.prepare(topology))
        ours, theirs = answers(planner), answers(fresh)
        for subject in ours:
            assert ours[subject] == theirs[subject], subject
        assert {n for n, now in ours["next Sets"].items() if now != before.get(n)} <= dirty
        seen["kept" if planner.allocator is allocator else "rebuilt"] += 1


def hear_the_cabling(planner, die):
    """Gives each switch that has been read its declared neighbours, and now and then a wrong one."""
    for name, view in planner.views.items():
        peers = {port.name: port.peer for port in planner.topology.switches[name].spec.ports}
        heard = {n: LldpNeighbour(p.node or p.switch, p.nic or p.port) for n, p in peers.items()}
        heard[die.choice([*heard])] = LldpNeighbour(die.choice(["n0", "n20", "twin"]), "nic0")
        view.lldp = heard if view.was_read else {}
        planner._reallocate(planner._absorb(name))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("prefixes", [{}, {"red": RED}], ids=["own subnets", "prefixes"])
@pytest.mark.parametrize("operator", [False, True])
def test_in_the_middle_of_a_simulation(operator, prefixes, seed):
    documents = with_prefixes(clos(spines=2, lldp={"action": "Hold"}), **prefixes)
    run, seen = Simulation([documents], f"edits {seed}", operator=operator), Counter()
    progress = {run.write: 400, run.move: 250, run.program: 200, run.deliver: 60, run.record: 40}
    others = {run.release: 25, run.start: 4, run.hand_over: 2, run.time_out: 2, run.cut_off: 1}
    for stretch in range(4):
        run.act(progress | others, 800 if stretch else 100)
        editor, planner = Editor(documents, run.die.random()), forked(run.planner)
        if stretch % 2:
            hear_the_cabling(planner, editor.die)
        edit_at_random(planner, editor, 10, seen, planes={0} if seed % 2 else None)
    assert seen["kept"] > 2 * seen["rebuilt"]


def test_in_a_chassis():
    rig, seen = Rig(chassis()), Counter()
    rig.converge()
    edit_at_random(rig.planner, Editor(chassis(), 0), 25, seen)
    assert seen["kept"]


@pytest.fixture
def compiles(monkeypatch):
    switches, compile_static = [], compiling.compile_static

    def counting(topology, switch, *rest):
        switches.append(switch)
        return compile_static(topology, switch, *rest)

    monkeypatch.setattr(compiling, "compile_static", counting)
    return switches


def busy_rig(documents):
    rig = Rig(documents, compact(documents))
    rig.claim("a", "red", [0, 1])
    rig.claim("b", "blue", [6, 7])
    rig.converge()
    return rig


@pytest.mark.parametrize(
    ("edit", "others"),
    [
        (lambda spec: spec.update(state="Maintenance"), set()),
        (lambda spec: spec["ports"][0].update(cableMeters=7), set()),
        (lambda spec: spec["ports"][2].update(addresses=["10.128.9.0/31"]), set()),
        (lambda spec: spec["ports"][3].update(cableMeters=7), {"spine-0"}),
        (lambda spec: spec.update(asn=65123), {"spine-0", "spine-1"}),
    ],
)
def test_an_edit_compiles_the_switch_and_the_neighbours_that_see_it(edit, others, compiles):
    documents = clos(nodes=9, spines=2)
    rig = busy_rig(documents)
    edit(spec_of(documents, "leaf-0-0"))
    compiles.clear()
    rig.use(documents)
    planner = rig.planner
    dirty = planner.update_topology(
        rig.topology, dict(planner.allocator.claims), planner.prepare(rig.topology)
    )
    assert sorted(compiles) == sorted({"leaf-0-0"} | others)
    assert dirty <= {"leaf-0-0", "leaf-0-1"} | others


def test_an_approval_or_a_tenants_prefix_compiles_nothing(compiles):
    documents = clos(nodes=9, spines=2)
    rig = busy_rig(documents)
    compiles.clear()
    spec_of(documents, "f")["rollout"]["approve"] = "plan-0123456789ab"
    rig.update_topology(documents)
    rig.update_topology(with_prefixes(documents, red=RED))
    assert not compiles


def test_a_host_in_a_switchs_management_network_changes_that_switchs_logins(compiles):
    documents = clos(nodes=9, spines=2)
    rig = busy_rig(documents)
    rig.twins["spine-1"].load("MGMT_INTERFACE", "eth0|10.128.9.200/24", {})
    rig.read_all()
    assert [feature.name for feature in rig.planner.configs["spine-1"].features] == ["logins"]
    spec_of(documents, "leaf-0-0")["ports"][2]["addresses"] = ["10.128.9.0/31"]
    compiles.clear()
    rig.update_topology(documents)
    assert sorted(compiles) == ["leaf-0-0", "spine-1"]
    assert not rig.planner.configs["spine-1"].features


def test_a_session_takes_its_peers_name_once_another_switch_has_the_former_one():
    documents = clos(spines=1)
    rig = Rig(documents)
    config = rig.twins["leaf-0-0"].config
    [(address, session)] = config["BGP_NEIGHBOR"].items()
    rig.twins["leaf-0-0"].load("BGP_NEIGHBOR", address, session | {"name": "spare"})
    rig.read_all()
    assert not rig.planner.configs.behind
    spare = spec_of(documents, "spine-0") | {"ports": [], "state": "Planned"}
    spare |= {"loopbacks": ["10.0.0.99/32"]}
    rig.update_topology([*documents, documents[1] | {"metadata": {"name": "spare"}, "spec": spare}])
    assert rig.planner.configs.behind == {"leaf-0-0"}


def test_while_a_plan_waits_only_a_switch_that_changed_and_its_partners_are_judged_again():
    rig = Rig(two_tiers(nodes=8, rails=2))
    rig.update_topology(two_tiers(nodes=8, rails=2, cnp=5))
    rig.read_all()
    plan = rig.batches.proposal("")
    assert not rig.batches.choose()
    assert rig.planner.configs.behind == rig.planner.views.keys()
    rig.read("leaf-0-0")
    with mock.patch.object(rig.planner.backlog, "_contexts", wraps=rig.planner.context) as judged:
        assert (rig.batches.proposal("").hash, rig.batches.choose()) == (plan.hash, {})
    assert {call.args[0] for call in judged.call_args_list} == {"leaf-0-0", "leaf-0-1"}


def test_choosing_a_batch_changes_nothing():
    rig = Rig(two_tiers())
    rig.update_topology(two_tiers(weight=60))
    rig.read_all()
    rig.batches.open(rig.batches.choose())
    rig.round()
    rig.batches.close()
    rest = rig.batches.choose()
    rig.update_topology(two_tiers(weight=50))
    assert len(rig.batches.choose()) == 1 < len(rest)
    rig.update_topology(two_tiers(weight=60))
    assert (rig.batches.choose(), rig.batches.is_new_rollout) == (rest, False)
