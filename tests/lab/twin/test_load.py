"""What a load does to the counters, and that each fault's symptoms follow from its cause."""

from dataclasses import replace

import pytest

from railwright.lab.twin import TwinSwitch
from railwright.lab.twin.load.scenario import (
    IgnoresPauses,
    Job,
    LinkDown,
    LinkErrors,
    LongCable,
    PauseStorm,
    Scenario,
    SessionDown,
    SkewedHash,
    SlowNic,
    WrongDscp,
    all_to_all,
)
from railwright.lab.twin_fabric.traffic import traffic_on
from railwright.planner.render import render
from railwright.topology.claims import Claim
from railwright.topology.inputs import from_files
from tests.lab.twin.loaded import (
    BLUE,
    DOWNLINK,
    GBPS,
    HOST,
    NEIGHBOUR,
    OTHER_UPLINK,
    RED,
    SENDER,
    UPLINK,
    after,
    everywhere,
    group_drops,
    loaded,
    port,
    queue,
    reader,
    storms,
    watermark,
)
from tests.shared import ROOT

approx = pytest.approx
FULL = approx(1, rel=0.01)
ONE_STORM = approx(400 * GBPS / (65535 * 32), rel=0.01)


def sent_gbps(traffic, end):
    return port(traffic, end, "IF_OUT_OCTETS") / traffic.seconds / GBPS


def hits(traffic, name):
    counters = reader(traffic, name).get("COUNTERS", "ACL_RULE*")
    totals = dict.fromkeys(("GUARD", "ALLOW", "DROP", "red", "blue"), 0)
    for rule, counter in counters.items():
        totals[rule.split("_")[2]] += int(counter["SAI_ACL_COUNTER_ATTR_PACKETS"])
    assert (totals.pop("GUARD"), totals.pop("ALLOW")) == (0, 0)
    return totals


def test_a_healthy_load_loses_nothing_and_has_some_marks_pauses_and_unevenness():
    traffic = after(60)
    assert traffic.paces == {RED: FULL, BLUE: FULL}
    assert sent_gbps(traffic, HOST) == approx(160, rel=0.001)
    for end, far in traffic.cabling.far.items():
        assert port(traffic, end, "IF_OUT_OCTETS") == approx(port(traffic, far, "IF_IN_OCTETS"))
        assert port(traffic, end, "PFC_3_TX_PKTS") == port(traffic, far, "PFC_3_RX_PKTS")
    for stat in ("IF_IN_DISCARDS", "IF_OUT_DISCARDS", "IF_IN_ERRORS"):
        assert everywhere(traffic, port, stat) == {}
    packets = queue(traffic, HOST, "PACKETS")
    assert 0 < queue(traffic, HOST, "WRED_ECN_MARKED_PACKETS") < packets / 1000
    assert queue(traffic, SENDER, "PACKETS", index=6) > 0  # The notices that the marks cause.
    assert 0 < port(traffic, HOST, "PFC_3_RX_PKTS") < 60 * 20
    assert hits(traffic, HOST[0]) == approx({"DROP": 0, "red": packets, "blue": packets}, rel=0.001)
    assert len({round(sent_gbps(traffic, (f"leaf-{n}-0", UPLINK[1]))) for n in range(3)}) > 1
    assert storms(traffic) == {}


def test_a_seed_repeats_exactly_however_the_time_is_divided():
    whole, parts, other = after(20), after(0.25), after(20, seed=1)
    for seconds in (9.75, 3, 7):
        parts.advance(seconds)
    counts = [everywhere(traffic, queue, "PACKETS") for traffic in (whole, parts, other)]
    assert counts[0] == approx(counts[1], abs=1)
    assert counts[0] != approx(counts[2], rel=0.01)


def test_each_group_is_as_old_as_its_last_poll_and_a_restart_zeroes_it():
    traffic, second = after(9.5), 160 * GBPS

    def seen():
        octets = port(traffic, HOST, "IF_OUT_OCTETS"), queue(traffic, HOST, "BYTES")
        rule = hits(traffic, HOST[0])["red"] * 4096
        return [round(n / second) for n in (*octets, rule)], watermark(traffic, HOST) > 0

    assert seen() == ([9, 0, 0], False)
    traffic.advance(50)
    assert seen() == ([59, 50, 50], False)
    traffic.switches[HOST[0]].load("FLEX_COUNTER_TABLE", "PORT", {"FLEX_COUNTER_STATUS": "disable"})
    traffic.advance(1)
    assert seen() == ([59, 60, 60], True)
    traffic.switches[HOST[0]].restart()
    assert seen() == ([0, 0, 0], False)
    traffic.scenario = Scenario()
    traffic.advance(120)
    assert seen() == ([0, 0, 0], False)


def test_a_flow_between_owners_ends_at_the_drop_rule_and_a_new_permit_lets_it_through():
    traffic = after(10, jobs=[Job("probe", [(HOST, NEIGHBOUR)])])
    dropped = port(traffic, HOST, "IF_IN_DISCARDS")
    assert hits(traffic, HOST[0]) == {"DROP": dropped, "red": 0, "blue": 0}
    assert (dropped > 0, sent_gbps(traffic, NEIGHBOUR), group_drops(traffic, HOST)) == (True, 0, 0)
    permit = {"PRIORITY": "999", "PACKET_ACTION": "FORWARD", "IN_PORTS": HOST[1]}
    traffic.switches[HOST[0]].load("ACL_RULE", "RW_ISOLATE|ALL", permit)
    assert traffic.paces == {"probe": FULL}


@pytest.mark.parametrize(("dscp", "share"), [(26, 0.5), (0, 0.8), (48, 0.2)])
def test_a_noisy_neighbour_gets_what_the_scheduler_gives_its_class(dscp, share):
    """An equal part of the queue, its weight of 20 to 80, or by strict priority all it asks."""
    jobs = [Job("quiet", [(SENDER, HOST)], 400), Job("noisy", [(NEIGHBOUR, HOST)], 320, dscp)]
    traffic = after(10, jobs=jobs, without=["ACL_RULE"])
    assert traffic.paces["quiet"] == approx(share)
    assert sent_gbps(traffic, HOST) == approx(400, rel=0.01)
    assert queue(traffic, HOST, "WRED_ECN_MARKED_PACKETS") > queue(traffic, HOST, "PACKETS") / 100
    assert queue(traffic, HOST, "DROPPED_PACKETS") == 0
    assert (queue(traffic, HOST, "DROPPED_PACKETS", index=0) > 0) == (dscp == 0)


def test_without_marking_an_incast_is_all_pauses_which_hold_up_a_bystander():
    bystander = Job("bystander", [(("leaf-0-0", "Ethernet4"), NEIGHBOUR)], 40)
    jobs = [Job("incast", [(SENDER, HOST), (("leaf-2-0", "Ethernet0"), HOST)], 400), bystander]
    marked, unmarked = loaded(jobs=jobs), loaded(jobs=jobs, without=["WRED_PROFILE"])
    assert marked.paces == {"incast": approx(0.5), "bystander": approx(1, rel=0.02)}
    assert unmarked.paces == {"incast": approx(0.5), "bystander": approx(0.5)}


def test_with_no_watchdog_a_storm_spreads_to_the_senders_and_stops_another_owner():
    traffic = after(10, PauseStorm(HOST), without=["PFC_WD"])
    assert traffic.paces == {RED: 0, BLUE: 0}
    for end, way in ((HOST, "RX"), (UPLINK, "TX"), (DOWNLINK, "RX"), (SENDER, "TX")):
        assert port(traffic, end, f"PFC_3_{way}_PKTS") / 10 == ONE_STORM
    assert everywhere(traffic, port, "IF_IN_DISCARDS") == {}


def test_the_watchdog_contains_a_storm_at_its_origin_and_lets_go_when_it_ends():
    traffic = after(0.7, PauseStorm(HOST))
    assert (storms(traffic), traffic.paces[BLUE]) == ({}, 0)
    traffic.advance(9.3)
    assert (storms(traffic), traffic.paces[BLUE]) == ({HOST: (True, 1, 0)}, FULL)
    watched = reader(traffic).get("COUNTERS", HOST[1], "Queues")[f"{HOST[1]}:3"]
    assert watched["PFC_WD_STATUS"] == "stormed"
    assert int(watched["PFC_WD_QUEUE_STATS_TX_DROPPED_PACKETS"]) > 0
    assert everywhere(traffic, queue, "DROPPED_PACKETS").keys() == {HOST}
    assert port(traffic, SENDER, "PFC_3_TX_PKTS") / 0.8 == ONE_STORM
    traffic.scenario = replace(traffic.scenario, faults=[])
    traffic.advance(1)
    assert (storms(traffic), traffic.paces[RED]) == ({HOST: (False, 1, 1)}, FULL)


def test_where_the_leaf_has_no_watchdog_the_spines_trip_instead():
    traffic = loaded(PauseStorm(HOST))
    traffic.switches[HOST[0]].load("PFC_WD", HOST[1], None)
    traffic.advance(5)
    assert storms(traffic).keys() == {DOWNLINK, ("spine-1", DOWNLINK[1])}


def test_a_slow_nic_slows_its_whole_ring_alike_and_only_its_pauses_tell_which():
    traffic = after(60, SlowNic(HOST, 100))
    assert [sent_gbps(traffic, end) for end in (HOST, SENDER)] == approx([100, 100], rel=0.001)
    assert traffic.paces[BLUE] == FULL
    pauses = everywhere(traffic, port, "PFC_3_RX_PKTS")
    assert pauses.pop(HOST) / 60 / 0.75 == ONE_STORM
    assert max(pauses.values()) < 60 * 200
    assert watermark(traffic, HOST) > 10 * watermark(traffic, SENDER)
    assert storms(traffic) == everywhere(traffic, port, "IF_OUT_DISCARDS") == {}


@pytest.mark.parametrize(
    ("fault", "places"),
    [
        (LongCable(UPLINK, 500), set()),
        (LongCable(UPLINK, 5000), {UPLINK, DOWNLINK}),
        (IgnoresPauses(UPLINK), {UPLINK}),
        (IgnoresPauses(SENDER), {SENDER}),
    ],
)
def test_a_lossless_group_drops_only_what_arrives_beyond_its_headroom(fault, places):
    traffic = after(60, fault, gbps=320)
    assert everywhere(traffic, group_drops).keys() == places
    assert everywhere(traffic, group_drops) == everywhere(traffic, port, "IF_IN_DISCARDS")


def test_a_switch_without_pfc_on_its_end_makes_the_far_end_drop():
    traffic = loaded()
    spine = traffic.switches[DOWNLINK[0]]
    bound = spine.config["PORT_QOS_MAP"][DOWNLINK[1]]
    spine.load("PORT_QOS_MAP", DOWNLINK[1], bound | {"pfc_enable": ""})
    traffic.advance(60)
    assert everywhere(traffic, group_drops).keys() == {UPLINK}


def test_a_wrong_dscp_enters_the_lossy_group_and_stays_in_the_default_queue():
    traffic = after(60, WrongDscp(SENDER))
    assert (queue(traffic, HOST, "BYTES"), watermark(traffic, SENDER, "PG")) == (0, 0)
    assert queue(traffic, HOST, "BYTES", index=0) == approx(60 * 160 * GBPS, rel=0.001)
    assert watermark(traffic, SENDER, "PG", index=0) > 0


@pytest.mark.parametrize(("kind", "status"), [(LinkDown, "down"), (SessionDown, "up")])
def test_traffic_leaves_a_lost_uplink_at_both_ends_until_it_is_back(kind, status):
    traffic = after(10, kind(UPLINK), gbps=320)
    assert traffic.paces == {RED: approx(400 / 640), BLUE: approx(400 / 640)}
    assert (sent_gbps(traffic, UPLINK), sent_gbps(traffic, DOWNLINK)) == (0, 0)
    for name, end in (UPLINK, DOWNLINK):
        switch = traffic.switches[name]
        assert switch.read_database("APPL_DB")["PORT_TABLE"][end]["oper_status"] == status
        sessions = switch.sessions().values()
        assert [session["state"] for session in sessions].count("Active") == 1
    traffic.scenario = replace(traffic.scenario, faults=[])
    traffic.advance(1)
    assert sent_gbps(traffic, UPLINK) > 0


def test_no_route_goes_down_to_a_leaf_and_up_again():
    traffic = after(1, LinkDown(UPLINK), LinkDown(("leaf-0-0", OTHER_UPLINK[1])))
    assert sent_gbps(traffic, HOST) == 0
    assert port(traffic, SENDER, "IF_IN_DISCARDS") > 0


def test_uplinks_are_shared_by_the_hash_its_skew_or_spraying():
    def split(traffic):
        traffic.advance(1)
        return sorted(round(sent_gbps(traffic, end)) for end in (UPLINK, OTHER_UPLINK))

    jobs = [Job("one", [(HOST, SENDER)], 200, queue_pairs=64)]
    assert 60 < split(loaded(jobs=jobs))[0] <= 100
    assert split(loaded(SkewedHash(UPLINK, 0.9), jobs=jobs))[0] < 40
    by_address, spraying = loaded(jobs=jobs), loaded(jobs=[replace(jobs[0], queue_pairs=1)])
    by_address.switches[HOST[0]].load("SWITCH_HASH", "GLOBAL", {"ecmp_hash": ["DST_IP"]})
    for name, uplink in (UPLINK, OTHER_UPLINK):
        spraying.switches[name].load("ARS_INTERFACE", uplink, {"ars_obj_name": "SPRAY"})
    assert (split(by_address), split(spraying)) == ([0, 200], [100, 100])


def test_corrupt_frames_count_where_they_arrive_and_slow_the_job():
    traffic = after(10, LinkErrors(SENDER, 1e-3))
    errors = port(traffic, SENDER, "IF_IN_OCTETS") / 4096 * 1e-3
    assert everywhere(traffic, port, "IF_IN_ERRORS") == {SENDER: approx(errors, abs=1)}
    assert traffic.paces == {RED: approx(0.5), BLUE: FULL}


def test_a_chassis_carries_traffic_between_its_asics():
    [topology] = from_files([ROOT / "intents/scheduled/fabric"]).topologies.values()
    first, *_, last = ports = sorted(topology.hosts)
    twins = [TwinSwitch(n, c) for n, c in render(topology, {"a": Claim("a", frozenset(ports))})]
    traffic = traffic_on([topology], twins)
    traffic.scenario = Scenario([Job("across", [(first, last)], 100)])
    traffic.advance(1)
    assert first.switch != last.switch
    assert sent_gbps(traffic, last) == approx(100, rel=0.001)


def test_all_to_all_among_many_loads_every_port_alike():
    pairs = all_to_all([("leaf", str(n)) for n in range(100)])
    receivers = [receiver for _, receiver in pairs]
    assert len(set(pairs)) == 1600
    assert all(a != b for a, b in pairs)
    assert {receivers.count(receiver) for receiver in set(receivers)} == {16}


@pytest.mark.parametrize("fault", [PauseStorm(UPLINK), SessionDown(HOST), LinkDown(("x", "y"))])
def test_a_fault_with_no_place_is_refused(fault):
    with pytest.raises(ValueError, match=" ".join(fault.port)):
        loaded(fault)
