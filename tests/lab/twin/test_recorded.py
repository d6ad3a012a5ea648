"""The simulated switch against what SONiC's own GCU did with the same patches."""

import json
from functools import cache
from itertools import pairwise
from random import Random

import pytest

from railwright.lab.twin import SetError, SetOps, TwinSwitch
from railwright.lab.twin.config import diff, write
from railwright.lab.twin.timing import SET_LIMIT_SECONDS
from tests.lab.twin.leaf import run
from tests.shared import SHARED, needs_shared

pytestmark = needs_shared

FOLDERS = [SHARED / "data" / name for name in ("gcu", "gcu-tenancy")]
CASES = [
    json.loads(line)
    for folder in FOLDERS
    if folder.is_dir()
    for line in (folder / "cases.jsonl").read_text().splitlines()
]
every_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
both_releases = pytest.mark.parametrize("version", ["202505", "202605"])


@cache
def recorded_config(name):
    (file,) = (file for folder in FOLDERS for file in folder.glob(f"{name}.json"))
    return json.loads(file.read_text())


def as_set(patch):
    def of(op):
        found = (operation for operation in patch if operation["op"] == op)
        return [(tuple(o["path"].split("/")[1:]), o.get("value")) for o in found]

    return SetOps([path for path, _ in of("remove")], of("replace"), of("add"))


def error_of(action, argument):
    try:
        action(argument)
    except SetError as error:
        return error.cause
    return None


def test_the_records_are_there():
    assert len(CASES) >= 49 + 33


@both_releases
@every_case
def test_a_patch_has_the_recorded_outcome(case, version):
    recorded, start = case[version], recorded_config(case["config"])
    switch = TwinSwitch("leaf", start, version, record=True)

    assert error_of(switch.apply_patch, case["patch"]) == recorded["error"]

    assert switch.flaps == recorded["portsTakenDown"]
    assert switch.moves == recorded["moves"]
    # Within one move, upstream writes keys in the order of a hash set.
    written = [set(map("|".join, diff(*step))) for step in pairwise([start, *switch.history])]
    assert written == [set(move) for move in recorded["order"]]


@both_releases
@every_case
def test_a_shuffled_set_has_the_recorded_result(case, version):
    recorded = case[version]
    switch = TwinSwitch("leaf", recorded_config(case["config"]), version, shuffle=Random(1))

    assert error_of(switch.set, as_set(case["patch"])) == recorded["error"]
    assert switch.flaps == recorded["portsTakenDown"]


@pytest.mark.parametrize(
    ("version", "ports", "moves", "measured_sort"),
    [("202605", 8, 24, 41), ("202605", 32, 96, 512), ("202505", 8, 32, 43)],
)
def test_rebinding_queues_costs_what_was_measured(version, ports, moves, measured_sort):
    switch = TwinSwitch("leaf", recorded_config("leaf"), version)
    names = [f"Ethernet{8 * n}" for n in range(ports)]
    paths = [("QUEUE", f"{name}|{queue}", "wred_profile") for name in names for queue in (3, 4)]

    pending = switch.submit(SetOps(replaces=[(path, "WRED_B") for path in paths]))
    while switch.step():
        pass

    assert (switch.moves, sorted(switch.flaps)) == (moves, sorted(names))
    assert pending.seconds == pytest.approx(measured_sort + moves, rel=0.05)


def rebinding(version, ports, *, adds):
    """The finished Set that adds or removes the whole QoS binding of some ports of a leaf."""
    start = recorded_config("filtered")
    # One more port keeps the tables from coming and going.
    spare = {"PORT_QOS_MAP": "Ethernet100", "BUFFER_PG": "Ethernet100|0"}
    spare |= {"QUEUE": "Ethernet100|0", "BUFFER_QUEUE": "Ethernet100|0"}
    names = [*start["PORT_QOS_MAP"]][:ports]
    binding = {(t, k): e for t in spare for k, e in start[t].items() if k.split("|")[0] in names}
    start = write(start, {(t, key): start[t][key.replace("100", "0")] for t, key in spare.items()})
    switch = TwinSwitch("leaf", write(start, dict.fromkeys(binding)) if adds else start, version)

    pending = switch.submit(SetOps(updates=[*binding.items()]) if adds else SetOps([*binding]))
    run(switch)

    assert (pending.error, sorted(switch.flaps)) == (None, sorted(names))
    return pending


@pytest.mark.parametrize(
    ("version", "ports", "moves", "to_add", "to_remove"),
    [
        ("202605", 1, 6, 3.6, 6.6),
        ("202605", 2, 27, 24, 34),
        ("202505", 1, 21, 5.6, 8.5),
        ("202505", 2, 42, 32, 36),
    ],
)
@pytest.mark.parametrize("adds", [True, False])
def test_a_binding_costs_between_what_adding_and_removing_one_did(
    version, ports, moves, to_add, to_remove, adds
):
    pending = rebinding(version, ports, adds=adds)
    assert pending.moves == moves
    assert to_add < pending.seconds - moves < to_remove


@both_releases
@pytest.mark.parametrize("adds", [True, False])
def test_binding_eight_ports_in_one_set_outlasts_the_servers_wait(version, adds):
    assert rebinding(version, 8, adds=adds).seconds > SET_LIMIT_SECONDS


@pytest.mark.parametrize("name", ["7060x6-t0-qos", "sn4600c-t1-dynamic"])
def test_upstream_configurations_that_pass_yang_accept_a_set(name):
    config = json.loads((SHARED / "data" / "sonic" / "configs" / f"{name}.json").read_text())
    switch = TwinSwitch("switch", config)

    switch.set(SetOps(updates=[(("SCHEDULER", "extra"), {"type": "STRICT"})]))

    assert switch.config["SCHEDULER"]["extra"] == {"type": "STRICT"}
