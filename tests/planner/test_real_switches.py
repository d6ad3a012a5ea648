"""Adoption of the configurations in SONiC's repositories, checked after each move of each Set.

Their VLANs' hosts are left out here. `tests/cli/test_found_switches.py` isolates those.
"""

import pytest

from railwright.configdb.config import OURS, entries, natural
from railwright.configdb.invalid import foreign_errors, lane_errors
from railwright.importers.switches.resources import import_switches
from railwright.importers.switches.survey import Survey
from railwright.lab.twin import SetError
from tests.configdb.oracle import REAL, RELEASES, changed, entry_of, real, verdicts, without
from tests.fabrics import resource, spec_of
from tests.planner.rig import Rig
from tests.shared import needs_shared
from tests.witness import pairs, passing

pytestmark = needs_shared
VALID = ("7060x6-t0-qos", "sn4600c-t1-dynamic")
LEAF = "leaf"
RED, BLUE = [0, 1, 2], [3, 4]


def imported(config, release, **fabric):
    documents = [draft.resource for draft in import_switches([Survey("leaf", config)], "f")]
    spec_of(documents, "f").update(mode="Enforce", **fabric)
    spec_of(documents, "leaf")["sonicVersion"] = release
    ports = spec_of(documents, "leaf")["ports"]
    ports[:] = [port for port in ports if not ("node" in port["peer"] and "interface" in port)]
    lossless = [c["name"] for c in spec_of(documents, "f")["classes"] if c.get("lossless")]
    ecn = {"min": 100_000, "max": 300_000, "markPercent": 17}
    profiles = (resource("TrafficProfile", "brisk", {"class": c, "ecn": ecn}) for c in lossless[:1])
    return [*documents, *profiles]


def mended(config, release):
    """As the refusals advise."""
    if any(lane_errors(config)):
        for lane, port in enumerate(config["PORT"]):
            config = changed(config, "PORT", port, "lanes", str(lane))
    return without(config, foreign_errors(config, release))


def with_routed_hosts(config):
    """None of them has a routed host, so six ports that are in no port channel get one."""
    bundled = {key.partition("|")[2] for key in config.get("PORTCHANNEL_MEMBER", ())}
    front = {port for port in config["PORT"] if port[8:].isdecimal()} - bundled
    ports = sorted(front or config["PORT"].keys() & bundled, key=natural)[-6:]
    ports += sorted(bundled, key=natural)[: 6 - len(ports)]
    for key, _ in [*entries(config, "VLAN_MEMBER", "PORTCHANNEL_MEMBER", "INTERFACE")]:
        if set(key.name.split("|")) & set(ports):
            config = changed(config, *key)
    for node, port in enumerate(ports):
        added = {
            ("INTERFACE", port): {},
            ("INTERFACE", f"{port}|172.30.0.{2 * node}/31"): {},
            ("DEVICE_NEIGHBOR", port): {"name": f"n{node}", "port": "nic0"},
            ("DEVICE_NEIGHBOR_METADATA", f"n{node}"): {"type": "Server"},
        }
        for key, entry in added.items():
            config = changed(config, *key, value=entry)
        config = changed(config, "PORT", port, "admin_status", "up")
    return config


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("name", VALID)
def test_a_valid_switch_with_no_routed_host_is_adopted_and_unmanaged(name, release):
    rig = Rig(imported(real(name), release), {"leaf": real(name)})
    assert rig.converge() == [("leaf", "fence")]
    rig.unmanage()
    assert rig.twins["leaf"].config == real(name)


@pytest.mark.parametrize("name", [name for name in REAL if name not in VALID])
def test_an_invalid_switch_is_refused_for_a_true_cause_and_left_as_it_was(name):
    config = real(name)
    rig = Rig(imported(config, "202605"), {"leaf": config})
    rig.converge()
    verdict, twin = rig.planner.switch_status(LEAF), rig.twins["leaf"]
    assert (verdict.reason, twin.config) == ("InvalidEntries", config)
    first = entry_of(verdict.message.partition("(1) ")[2])
    if first.startswith("PORT|"):
        with pytest.raises(SetError, match="lane"):
            twin.apply_patch([{"op": "add", "path": "/PORT/Ethernet0/description", "value": "x"}])
    else:
        # With every other fault mended, SONiC's own models still refuse this one.
        others = [f for f in foreign_errors(config, "202605") if entry_of(f) != first]
        (faults,) = verdicts([without(config, others)], "202605")
        assert first in map(entry_of, faults)


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("name", REAL)
def test_once_fixed_it_serves_jobs_cuts_none_and_goes_back_as_it_was(name, release):
    original = with_routed_hosts(mended(real(name), release))
    rig = Rig(
        imported(original, release, tuning="Always"), {"leaf": original}, allow_disruption=True
    )
    twin, running = rig.twins["leaf"], pairs(RED, BLUE)

    def check(twin):
        assert passing(twin, rig.topology) >= running, "a running job was cut"

    twin.on_move = check
    rig.claim("red/a", "red", RED, "brisk")
    rig.claim("blue/b", "blue", BLUE)
    rig.converge()
    assert (rig.reason("red/a"), rig.reason("blue/b")) == ("Isolated", "Isolated")
    assert passing(twin, rig.topology) == running
    assert not twin.control_plane.accepts("172.30.0.1", 22)
    adopted = twin.config
    foreign = {k for k, e in entries(original) if adopted[k.table].get(k.name) != e}
    assert {key.table for key in foreign} <= {"WRED_PROFILE"}
    assert all(
        OURS in k.name for k, _ in entries(adopted) if k.name not in original.get(k.table, ())
    )

    running = pairs(RED)
    rig.claim("blue/b", "blue", [5])
    rig.converge()
    assert passing(twin, rig.topology) == running
    handed_over = twin.config
    rig.unmanage()
    assert (twin.config, twin.saved, twin.flaps) == (original, original, [])
    before, *after = verdicts([original, adopted, handed_over], release)
    assert before == after[0] == after[1] == []
