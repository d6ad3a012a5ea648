"""Whose a switch is, and what `apply` does with one that is another's or was renamed."""

import json
from pathlib import Path

import pytest

from railwright.compiler import markers
from railwright.compiler.device import METADATA
from railwright.compiler.markers import SwitchName
from railwright.configdb.config import edited, merged
from railwright.executor.ledger import Ledgers
from railwright.executor.managing_switch import SameSwitch, former_name
from railwright.lab.twin_fabric.boot import running_twins
from railwright.planner.model import SavedState
from tests.cli.conftest import command
from tests.executor.lab import MemoryStateStore, lab_of
from tests.fabrics import clos, intent, load, rendered, spec_of, stock, topology_of, write
from tests.witness import pairs, passing

LEAF, OTHER = "leaf-0-0", "leaf-1-0"
MAC = "52:54:00:00:00:01"


def switch(*names, hostname="sonic", mac=MAC, operated=False):
    edits = {SwitchName(*name.split("/")).key: markers.INERT for name in names}
    edits |= {markers.token_key(7): markers.INERT, METADATA: {"hostname": hostname, "mac": mac}}
    return edited({}, edits | {markers.OPERATOR: markers.INERT if operated else None})


async def judged(config, ledgers=None, *, operator=True, documents=None):
    """For f's first leaf. `ledgers` gives the names that each switch's ledger has seen."""
    kept = Ledgers(MemoryStateStore())
    for name, seen in (ledgers or {}).items():
        seen = frozenset(SwitchName(*each.split("/")).key.name for each in seen)
        await kept.keep(name, {}, SavedState(MAC, names=seen))
    try:
        topology = topology_of(documents or clos(rails=1))
        return await former_name(topology, LEAF, config, kept, operator=operator)
    except SameSwitch:
        return "refused"


@pytest.mark.parametrize(
    ("config", "ledgers", "expected"),
    [
        pytest.param({}, {LEAF: []}, "", id="a blank replacement"),
        pytest.param(switch(f"f/{LEAF}", mac="2"), {LEAF: []}, "", id="a restored replacement"),
        pytest.param(switch(f"f/{OTHER}"), {}, "refused", id="another of its Fabric"),
        pytest.param(switch(f"f/{OTHER}", hostname=LEAF), {OTHER: []}, "refused", id="misnamed"),
        pytest.param(switch(f"f/{OTHER}", hostname=LEAF, mac="2"), {OTHER: []}, "", id="a copy"),
        pytest.param(switch("f/old"), {"old": []}, "old", id="renamed"),
        pytest.param(switch("f/old"), {}, "refused", id="its records are elsewhere"),
        pytest.param(switch(f"e/{LEAF}"), {LEAF: [f"e/{LEAF}"]}, "", id="its Fabric was renamed"),
        pytest.param(switch(f"e/{LEAF}"), {LEAF: []}, "refused", id="another cluster's"),
        pytest.param(switch(f"f/{LEAF}", "g/x"), {}, "", id="a race that it won"),
        pytest.param(switch(f"f/{LEAF}", "e/x"), {}, "refused", id="a race that it lost"),
        pytest.param(switch(operated=True), {LEAF: []}, "", id="unnamed, and its own"),
        pytest.param(switch(operated=True), {}, "refused", id="unnamed, and another's"),
        pytest.param(switch(hostname="old"), {"old": []}, "old", id="unnamed, and renamed"),
        pytest.param(switch(hostname="../x"), {"../x": []}, "", id="a hostname that is no name"),
    ],
)
async def test_which_switch_manages_it(config, ledgers, expected):
    assert await judged(config, ledgers) == expected


async def test_other_hardware_does_not_pass_for_a_deleted_switch_with_the_same_cabling():
    documents = clos(rails=1)
    metadata = {"name": "old", "deletionTimestamp": "2026-01-01T00:00:00Z"}
    spec = spec_of(documents, LEAF) | {"management": {"address": "old.invalid"}}
    documents.append(documents[1] | {"metadata": metadata, "spec": spec})
    assert await judged(switch("f/old"), {"old": []}, documents=documents) == "old"
    for config in ({}, switch(f"f/{LEAF}")):
        assert await judged(config, {"old": []}, documents=documents) == "refused"


async def test_virtual_switches_that_share_a_mac_and_a_hostname_are_told_apart():
    documents = [*clos(rails=1, spines=0), intent("red/a", [0, 3])]
    alike = {"hostname": "sonic", "mac": MAC}
    configs = {
        name: edited(c, merged(c, METADATA, alike) | {SwitchName("f", name).key: None})
        for name, c in rendered(documents).items()
    }
    async with lab_of(documents, configs) as lab:
        await lab.apply(documents, operator=False)
        assert set(lab.reasons.values()) == {"Converged"}
        assert [change.stage for change in lab.sent] == ["fence"] * 2
        assert all(markers.names(c) == {SwitchName("f", n)} for n, c in lab.configs.items())


def files(name, manifests, *replacements):
    text = json.dumps(manifests)
    for old, new in replacements:
        text = text.replace(old, new)
    return write(Path(f"{name}.yaml"), json.loads(text))


@pytest.mark.parametrize("state", ["", "--state elsewhere"])
async def test_other_files_take_a_switch_only_on_purpose(tmp_path, monkeypatch, state):
    monkeypatch.chdir(tmp_path)
    async with running_twins(load(clos(3, rails=1, spines=0))) as twins:
        leaf = twins.server.switches[LEAF]
        ours = files("ours", [*twins.manifests, intent("red/a", [0, 1])])
        changes = (
            ('"f"', '"g"'),
            (LEAF, "tor"),
            ('"127.0.0.1"', '"localhost", "serverName": "127.0.0.1"'),
        )
        theirs = files("theirs", twins.manifests, *changes)
        await command(f"apply -f {ours}")
        sets = leaf.sets
        for line in ("plan", "apply --prune", "unmanage --all --take-over --allow-disruption"):
            said = " ".join((await command(f"{line} -f {theirs} {state}", status=1)).split())
            assert f"Switch tor of Fabric g is the same switch as Switch {LEAF} of Fabric f" in said
        assert leaf.sets == sets
        await command(f"apply --prune --take-over -f {theirs} {state}")
        assert "Switch tor of Fabric g" in await command(f"apply -f {ours}", status=1)


async def test_a_switch_that_is_renamed_in_files_is_unmanaged_as_found(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    documents = clos(3, rails=1, spines=0, underlay="External", qos="Adopt")
    found, topology = stock(clos(3, rails=1, spines=0)), topology_of(documents)
    async with running_twins(load(documents), found) as twins:
        leaf, seen = twins.server.switches[LEAF], []
        manifests = [*twins.manifests, intent("red/a", [0, 2], profile="bulk")]
        await command(f"apply --allow-disruption -f {files('old', manifests)}")
        (originals,) = tmp_path.rglob(f"{LEAF}.ledger.json")
        assert json.loads(originals.read_text())["originals"]
        new = files("new", manifests, (LEAF, "tor"))
        leaf.on_move = lambda twin: seen.append(passing(twin, topology))
        await command(f"apply -f {new}")
        assert seen
        assert all(passes == pairs([0, 2]) for passes in seen)
        assert not [*tmp_path.rglob(f"{LEAF}.*")]
        assert "Nothing to write" in await command(f"apply -f {new}")
        await command(f"unmanage --all --allow-disruption -f {new}")
        assert leaf.config == found[LEAF]
