"""The commands against `lab twin`, in another process."""

import json
from pathlib import Path

from railwright.executor.state_folder import StateFolder
from tests.cli.test_offline import edit

ALL = "-f lab -f intents"


def stages(result):
    return sorted((sent["switch"], sent["stage"]) for sent in result["sets"])


def test_apply_writes_each_leaf_twice_and_a_second_apply_writes_nothing(cli, lab):
    assert "MembersCut" in cli(f"verify {ALL}", status=1)
    planned = cli(f"plan {ALL} -o json")["stages"]
    result = cli(f"apply {ALL} -o json")
    assert stages(result) == [
        (f"rail-{rail}", stage) for rail in (0, 1) for stage in ("permits", "tune")
    ]
    assert sorted(json.dumps(sent["patch"]) for sent in result["sets"]) == sorted(
        json.dumps(change["patch"]) for stage in planned for change in stage["changes"]
    )
    assert "Proved on training" in cli(f"verify {ALL}")
    assert cli(f"apply {ALL} -o json")["sets"] == []
    assert lab().splitlines() == [
        "rail-0: 2 Sets, 3 moves, 0 port flaps",
        "rail-1: 2 Sets, 3 moves, 0 port flaps",
        "spine-a: 0 Sets, 0 moves, 0 port flaps",
        "spine-b: 0 Sets, 0 moves, 0 port flaps",
    ]


def test_revoking_an_absent_owner_and_disruption_each_need_their_flag(cli, lab):
    cli(f"apply {ALL}")
    edit("lab/twins.yaml", "pfcPriority: 6", "pfcPriority: 5")
    edit("lab/twins.yaml", "  mode: Enforce", "  mode: Enforce\n  rollout: {soakSeconds: 0}")
    refusal = cli("apply -f lab", status=1)
    assert "give --prune" in refusal
    assert "give --allow-disruption" in refusal
    assert "give --prune" in cli("apply -f lab --allow-disruption", status=1)
    assert "Proved" in cli(f"verify {ALL}")
    cli("apply -f lab --prune --allow-disruption")
    assert cli("plan -f lab") == "Nothing to write.\n"
    assert (
        "QUEUE|Ethernet0|5"
        in json.loads(Path(".railwright/rail-0.ledger.json").read_text())["originals"]
    )
    # Its originals name the scheduler of priority 6, which has gone.
    cli("unmanage rail-0 -f lab")
    # It keeps the static configuration, since another ledger might hold the original.
    assert "original configuration is unknown" in cli(
        "unmanage rail-0 -f lab --state elsewhere", status=1
    )
    cli("backup -f lab --out after")
    after = json.loads(Path("after/rail-0.json").read_text())
    assert "ACL_RULE" not in after
    assert after["SCHEDULER"][after["QUEUE"]["Ethernet0|5"]["scheduler"]] == {"type": "STRICT"}


def test_apply_writes_nothing_in_observe_mode_or_while_a_switch_is_unread(cli, lab):
    edit("lab/twins.yaml", "mode: Enforce", "mode: Observe")
    assert "only observes" in cli(f"apply {ALL}", status=1)
    edit("lab/twins.yaml", "mode: Observe", "mode: Enforce")
    edit("lab/twins.yaml", "  asn: 64602\n", "    serverName: another\n  asn: 64602\n")
    assert cli(f"apply {ALL}", status=1).startswith("rail-1: cannot reach 127.0.0.1:")
    assert {line.split(": ")[1][:6] for line in lab().splitlines()} == {"0 Sets"}


def test_after_an_interrupted_apply_the_next_fences_first(cli, lab):
    state = StateFolder(Path(".railwright"))
    with state.locked():
        assert "Another apply is using" in cli(f"apply {ALL}", status=1)
        state.set_interrupted("rail-1", True)
    first, *rest = ((sent["switch"], sent["stage"]) for sent in cli(f"apply {ALL} -o json")["sets"])
    assert (first, len(rest)) == (("rail-1", "fence"), 4)
    assert cli(f"apply {ALL} -o json")["sets"] == []


def test_an_operators_switch_is_refused_until_it_is_taken_over(cli, serve):
    cli("render -f fabric --out now")
    edit(
        "now/rail-0.json",
        '"RW_FENCE_1": {',
        '"RW_OPERATOR": {"type": "DWRR", "weight": "1"}, "RW_FENCE_1": {',
    )
    serve("--current", "now")
    assert "An operator manages rail-0;" in cli(f"apply {ALL}", status=1)
    first = cli(f"apply {ALL} --take-over -o json")["sets"][0]
    assert {"op": "remove", "path": "/SCHEDULER/RW_OPERATOR"} in first["patch"]
    assert cli(f"apply {ALL} -o json")["sets"] == []
