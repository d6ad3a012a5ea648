"""MACsec arrives, changes and leaves at both ends of a link at once, and its key is never kept."""

import asyncio

import pytest

from railwright.cli.shared.diffs import change_json, change_lines
from railwright.executor.events import BatchStarted, Sending
from railwright.planner.static.compiled import Goal
from tests.executor.lab import lab_of
from tests.fabrics import rendered, spec_of
from tests.sites import CAK, NEXT_CAK, encrypted, sites


def clear(**options):
    return sites(2, rollout={"soakSeconds": 0, "healthTimeoutSeconds": 0}, **options)


def mismatched(lab):
    def profile(port):
        return lab.twins[port.switch].config["PORT"][port.name].get("macsec")

    links = lab.planner.topology.long_links.items()
    return {frozenset((a.switch, b.switch)) for a, b in links if profile(a) != profile(b)}


def watch(lab):
    """A link whose ends differ is down, for the health check as for traffic."""
    seen = []

    def check(_):
        seen.append(mismatched(lab))
        links = lab.planner.topology.long_links.items()
        down = [port for port, far in links if {port.switch, far.switch} in seen[-1]]
        for name, twin in lab.twins.items():
            twin.dead_links = {port.name for port in down if port.switch == name}

    for twin in lab.twins.values():
        twin.on_move = check
    return seen


@pytest.mark.parametrize(
    "shape", [{"borders": 2, "mesh": True}, {"names": "abc", "version": "202505"}]
)
async def test_a_key_is_rotated_between_one_pair_of_borders_at_a_time(shape):
    async with lab_of(encrypted(**shape)) as lab:
        seen = watch(lab)
        await lab.apply(encrypted(NEXT_CAK, **shape), allow_disruption=True)
        assert set(lab.reasons.values()) == {"Converged"}
        assert lab.configs == rendered(encrypted(NEXT_CAK, **shape))
        assert max(map(len, seen)) == 1


async def test_it_comes_and_goes_only_with_approval_and_no_record_has_the_key(caplog):
    async with lab_of(clear()) as lab:
        watch(lab)
        await lab.apply(encrypted())
        assert (lab.sent, lab.reasons["a0"]) == ([], "NeedsConsent")
        await lab.apply(encrypted(), allow_disruption=True)
        assert lab.batches == [["a0", "b0"]]
        assert lab.configs == rendered(encrypted())
        [profile] = lab.configs["a0"]["MACSEC_PROFILE"].values()
        sent = lab.sent
        [rollout] = {event.rollout for event in lab.events if isinstance(event, BatchStarted)}
        assert "put back the Secret" in (await lab.undoing(rollout)).undo.problem

        await lab.apply(clear())
        assert (lab.sent, lab.reasons["a0"]) == ([], "NeedsConsent")
        await lab.apply(clear(), allow_disruption=True)
        assert "MACSEC_PROFILE" not in lab.configs["a0"]
        assert lab.configs["a0"]["PORT"] == rendered(clear())["a0"]["PORT"]

    shown = [([*change_lines(c, "")], change_json(c), c.why) for c in sent + lab.sent]
    written = f"{shown} {lab.state_store.documents} {caplog.text}"
    assert "RW_MACSEC_" in written
    assert CAK not in written
    assert profile["primary_cak"] not in written


async def test_an_end_that_was_left_behind_catches_up_alone():
    configs = rendered(encrypted()) | {"a0": rendered(encrypted(NEXT_CAK))["a0"]}
    async with lab_of(encrypted(), configs) as lab:
        await lab.apply(encrypted(NEXT_CAK), allow_disruption=True)
        assert lab.batches == [["b0"]]
        assert not mismatched(lab)


async def test_one_end_waits_for_a_far_end_that_cannot_follow():
    async with lab_of(encrypted()) as lab:
        lab.faults["b0"].unreachable = True
        await lab.apply(encrypted(NEXT_CAK), allow_disruption=True)
        assert lab.reasons["a0"] == "PartnerUnavailable"
        assert not mismatched(lab)


async def test_an_end_that_failed_pauses_the_rollout_until_it_has_new_approval():
    def fail_the_key(event):
        is_key = isinstance(event, Sending) and event.change.stage == "macsec"
        if is_key and event.change.switch == "b0":
            lab.faults["b0"].fail_next_after = 0

    async with lab_of(encrypted()) as lab:
        lab.on_event = fail_the_key
        await lab.apply(encrypted(NEXT_CAK), allow_disruption=True)
        assert lab.reasons["b0"] == "RolloutPaused"
        [profile] = rendered(encrypted(NEXT_CAK))["b0"]["MACSEC_PROFILE"].values()
        assert (
            profile["primary_cak"]
            not in f"{lab.planner.rollout_state.paused} {lab.state_store.documents}"
        )

        lab.on_event = lambda _: None
        await lab.apply(encrypted(NEXT_CAK), allow_disruption=True)
        assert lab.configs == rendered(encrypted(NEXT_CAK))


@pytest.mark.parametrize("cak", [None, "not hex"])
async def test_without_a_key_an_old_link_stays_encrypted_and_a_new_one_down(cak):
    async with lab_of(encrypted()) as lab:
        before = lab.configs["a0"]
        await lab.apply(encrypted(cak, links=2), allow_disruption=True)
        assert lab.reasons["a0"] == "Unsupported"
        for table in ("PORT", "MACSEC_PROFILE", "INTERFACE"):
            assert lab.configs["a0"][table] == before[table]


async def test_a_new_link_is_encrypted_before_it_is_up():
    async with lab_of(encrypted()) as lab:
        states = set()

        def note(_):
            port = lab.twins["a0"].config["PORT"]["Ethernet8"]
            states.add((port["admin_status"], "macsec" in port))

        lab.twins["a0"].on_move = note
        await lab.apply(encrypted(links=2))
        assert states == {("down", False), ("down", True), ("up", True)}
        assert lab.configs == rendered(encrypted(links=2))


async def test_unmanaging_takes_it_off_both_ends():
    adopted = {"qos": "Adopt", "underlay": "External"}
    async with lab_of(clear()) as lab:
        watch(lab)
        await lab.apply(encrypted(**adopted), allow_disruption=True)
        assert "macsec" in lab.configs["b0"]["PORT"]["Ethernet4"]
        goal = Goal(to_unmanage=set(lab.twins))
        await lab.apply(encrypted(None, **adopted), allow_disruption=True, goal=goal)
        assert not {"MACSEC_PROFILE", "FEATURE"} & {*lab.configs["a0"], *lab.configs["b0"]}


async def test_a_link_becomes_lossy_and_lossless_again():
    lossy = clear()
    spec_of(lossy, "a0")["ports"][1]["lossy"] = True
    async with lab_of(clear()) as lab:
        for documents in (lossy, clear()):
            await lab.apply(documents, allow_disruption=True)
            assert lab.configs == rendered(documents)


@pytest.mark.parametrize("refuses", [True, False])
async def test_a_port_keeps_its_key_until_a_slow_far_end_has_the_next(refuses):
    def delay_the_key(event):
        is_key = isinstance(event, Sending) and event.change.stage == "macsec"
        if is_key and event.change.switch == "b0":
            lab.on_event, faults = lambda _: None, lab.faults["b0"]
            faults.fail_next_after = 0 if refuses else None
            asyncio.get_running_loop().call_later(0.2, faults.hold_next().release)

    async with lab_of(encrypted()) as lab:
        lab.on_event = delay_the_key
        await lab.apply(encrypted(NEXT_CAK), allow_disruption=True)
        assert lab.reasons["a0"] == ("RolloutPaused" if refuses else "Converged")
        assert not mismatched(lab)
