"""What a Set means, and what readers and other Sets see of it."""

import pytest

from railwright.lab.twin import Cause, SetError, SetOps, TwinSwitch
from tests.lab.twin.leaf import DROP, FENCE, change, grant, leaf, permit, refusal, run

REBIND = change(update={"QUEUE/Ethernet0|3/wred_profile": "B"})


@pytest.fixture
def switch():
    return TwinSwitch("leaf", leaf())


def test_an_update_overwrites_its_entry(switch):
    switch.set(change(update={"SCHEDULER/FENCE_1": {"weight": "2"}}))
    assert switch.config["SCHEDULER"]["FENCE_1"] == {"weight": "2"}


def test_an_update_of_a_table_erases_unlisted_keys(switch):
    switch.set(change(update={"ACL_RULE": {"T|P1": permit(1)}}))
    assert list(switch.config["ACL_RULE"]) == ["T|P1"]


def test_an_update_at_a_list_index_inserts(switch):
    switch.set(change(update={"ACL_TABLE_TYPE/V4/MATCHES/1": "DSCP"}))
    assert switch.config["ACL_TABLE_TYPE"]["V4"]["MATCHES"] == ["IN_PORTS", "DSCP", "DST_IP"]


def test_a_slash_in_a_key_is_escaped(switch):
    switch.set(change(delete=["INTERFACE/Ethernet0|10.0.0.0~131"]))
    assert switch.config["INTERFACE"] == {"Ethernet0": {}}


def test_an_unescaped_delete_is_dropped_in_silence(switch):
    switch.set(SetOps(deletes=[("INTERFACE", "Ethernet0|10.0.0.0", "31")]))
    assert (switch.sets, switch.moves, switch.config) == (1, 0, leaf())


def test_a_key_creates_its_table_only_from_202511():
    ops = change(update={"SWITCH_HASH/GLOBAL": {"ecmp_hash_algorithm": "CRC"}})
    error = refusal(TwinSwitch("old", leaf(), "202505"), ops)
    assert error.message.startswith("Error: Validate json patch: ")

    newer = TwinSwitch("new", leaf(), "202511")
    newer.set(ops)
    assert newer.config["SWITCH_HASH"] == {"GLOBAL": {"ecmp_hash_algorithm": "CRC"}}


@pytest.mark.parametrize(
    ("ops", "cause"),
    [
        (change(update={"SCHEDULER/absent/weight": "1"}), Cause.INAPPLICABLE),
        (change(delete=["ACL_RULE/T|DROP"]), Cause.EMPTY_TABLE),
        (change(delete=["ACL_RULE/T|DROP", "ACL_RULE"]), Cause.EMPTY_TABLE),
        (change(delete=["ACL_RULE"], update={"ACL_RULE/T|NEW": DROP}), Cause.INAPPLICABLE),
        (change(update={"SCHEDULER/strict/type/0/0": "x"}), Cause.BAD_REQUEST),
        (SetOps(deletes=[()]), Cause.BAD_REQUEST),
    ],
)
def test_the_shadow_accepts_what_the_patch_cannot_do(switch, ops, cause):
    assert refusal(switch, ops).cause == cause


def test_a_last_key_goes_with_its_table_or_a_successor(switch):
    switch.set(change(delete=["ACL_RULE/T|DROP"], update={"ACL_RULE/T|NEW": DROP}))
    switch.set(change(delete=["ACL_RULE"]))
    assert "ACL_RULE" not in switch.config


def test_replacing_something_absent_dumps_the_configuration(switch):
    assert refusal(switch, change(replace={"SCHEDULER/FENCE_0": FENCE})).message == (
        "Invalid entry map[FENCE_1:map[type:DWRR weight:1] strict:map[type:STRICT]]"
    )
    message = refusal(switch, change(replace={"VRF/a": {}})).message
    assert message.startswith("Invalid database VRF -> map[ACL_RULE:")


def test_the_gcus_reason_does_not_reach_the_client(switch):
    error = refusal(switch, change(delete=["PFC_WD/GLOBAL"]))
    assert error.code == "UNKNOWN"
    assert error.message == "Error: Failed to apply patch on the following scopes:"
    assert error.reason == "/PFC_WD/GLOBAL may not be removed"


def test_a_root_replace_applies_but_a_root_delete_and_update_does_not(switch):
    wanted = leaf() | {"ACL_RULE": {"T|P1": permit(1)}}
    switch.set(SetOps(deletes=[()], updates=[((), wanted)]))
    assert switch.config == leaf()

    switch.set(SetOps(replaces=[((), wanted)]))
    assert switch.config == wanted


def test_reads_are_stale_until_the_set_ends(switch):
    pending = switch.submit(grant(1))
    while not switch.moves:
        switch.step()
    during = switch.read_config()
    assert "T|P1" in switch.config["ACL_RULE"]

    run(switch)
    assert (pending.done, pending.error, during) == (True, None, leaf())
    assert "T|P1" in switch.read_config()["ACL_RULE"]


def test_a_failure_halfway_leaves_the_port_down(switch):
    pending = switch.submit(REBIND, fail_after=1)
    run(switch)

    assert pending.error.cause == Cause.UNFINISHED
    assert switch.read_config()["PORT"]["Ethernet0"]["admin_status"] == "down"
    assert switch.config["QUEUE"] == leaf()["QUEUE"]


@pytest.mark.parametrize("fail_after", [3, 99])
def test_a_set_can_fail_after_writing_everything(switch, fail_after):
    pending = switch.submit(REBIND, fail_after=fail_after)
    run(switch)

    assert (pending.error.cause, pending.moves) == (Cause.UNFINISHED, 3)
    assert switch.config["PORT"] == leaf()["PORT"]


@pytest.mark.parametrize(("table", "fails"), [("SCHEDULER", True), ("FLEX_COUNTER_TABLE", False)])
def test_another_writer_fails_the_final_comparison(switch, table, fails):
    pending = switch.submit(grant(1))
    switch.step()
    switch.load(table, "PORT", {})
    run(switch)

    assert (pending.error is not None) == fails
    assert "T|P1" in switch.config["ACL_RULE"]


def test_a_queued_set_is_judged_against_what_it_finds_in_its_turn(switch):
    switch.submit(change(delete=["SCHEDULER/FENCE_1"], update={"SCHEDULER/FENCE_2": FENCE}))
    late = switch.submit(
        change(replace={"SCHEDULER/FENCE_1": FENCE}, update={"ACL_RULE/T|P1": permit(1)})
    )
    run(switch)

    assert late.error.cause == Cause.INAPPLICABLE
    assert "T|P1" not in switch.config["ACL_RULE"]


def test_a_stale_shadow_drops_the_delete_of_a_key_still_on_its_way(switch):
    switch.submit(grant(1))
    switch.set(change(delete=["ACL_RULE/T|P1"]))
    assert "T|P1" in switch.config["ACL_RULE"]


def test_the_switch_shares_nothing_with_its_callers():
    config, rule = leaf(), permit(1)
    switch = TwinSwitch("leaf", config)
    switch.set(change(update={"ACL_RULE/T|P1": rule}))
    config["ACL_TABLE"]["T"]["ports"].clear()
    rule.clear()

    assert switch.config == leaf() | {"ACL_RULE": {"T|DROP": DROP, "T|P1": permit(1)}}


def test_every_move_is_recorded_and_announced():
    switch = TwinSwitch("leaf", leaf(), record=True)
    seen = []
    switch.on_move = lambda moved: seen.append(moved.config)
    switch.set(REBIND)

    assert seen == switch.history
    assert [c["PORT"]["Ethernet0"]["admin_status"] for c in seen] == ["down", "down", "up"]


def test_apply_patch_has_no_shadow_to_forgive_an_absent_key(switch):
    with pytest.raises(SetError, match="can't remove /SCHEDULER/absent"):
        switch.apply_patch([{"op": "remove", "path": "/SCHEDULER/absent"}])


def test_an_unknown_release_is_refused():
    with pytest.raises(ValueError, match="choose 202505, 202511, 202605"):
        TwinSwitch("leaf", leaf(), "202411")
