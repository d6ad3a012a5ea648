"""Leaves `leaf-0-0` to `leaf-2-0` have hosts on Ethernet0 and 4, and uplinks from Ethernet8."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from railwright.counters.activity import GroupActivity, QueueActivity
from railwright.diagnose import rules_of_thumb
from railwright.diagnose.diagnosis import diagnose, switches_to_read_next
from railwright.diagnose.evidence import Evidence, Reading
from railwright.diagnose.findings import Cause
from tests.diagnose.cases import RDMA, SECONDS, Case, octets, port
from tests.fabrics import clos, intent, spec_of

STORM = 20_000


def fabric(*others, nodes=(0, 1, 2, 3), profile="bulk", spines=2, **options):
    job = intent("red/job", nodes, profile=profile)
    return [*clos(6, rails=1, per_leaf=2, spines=spines, **options), job, *others]


@pytest.fixture
def case():
    return Case(fabric())


def test_alike_ports_are_one_hop_with_what_the_switch_really_holds(case):
    diagnosis = case.diagnosis
    assert diagnosis.verdict == "Healthy"
    assert [(hop.name, len(hop.ports)) for hop in diagnosis.hops] == [
        ("Host ports", 4),
        ("Leaf to Spine", 4),
        ("Spine to Leaf", 4),
    ]
    hosts, up, down = (hop.in_force for hop in diagnosis.hops)
    # 20 and 40 us at 400G on its leaves, and the class's own above them.
    assert hosts.settings.ecn == (1_000_000, 2_000_000, 20)
    assert down.settings.ecn == (1 << 20, 2 << 20, 5)
    assert (hosts.settings.alpha_log2, hosts.isolation, up.balancing) == (1, "Enforced", "Hash")
    assert diagnosis.hops[0].traffic.most_load == pytest.approx(0.5)

    case.edit("leaf-1-0", "ARS_OBJECT|spray", assign_mode="per_packet_quality")
    case.edit("leaf-1-0", "ARS_INTERFACE|Ethernet8", ars_obj_name="spray")
    odd = case.diagnosis.hops[2]
    assert (odd.ports, odd.in_force.balancing) == ([port("leaf-1-0 Ethernet8")], "Packet")


def _idle(case):
    for host in case.job.hosts:
        case.carry(host, 0, 0)


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda c: c.unread("spine-1"), "spine-1 was not read: it did not answer"),
        (lambda c: c.read("spine-1", health=None), "No link or BGP state from spine-1"),
        (
            lambda c: c.edit(
                "spine-0", "FLEX_COUNTER_TABLE|PG_DROP", FLEX_COUNTER_STATUS="disable"
            ),
            "PG_DROP counters are off on spine-0",
        ),
        (lambda c: c.edit("leaf-0-0", "FLEX_COUNTER_TABLE|ACL"), "ACL counters are off"),
        (lambda c: c.carry("spine-0 Ethernet0", 200, queues={}), "raise --seconds"),
        (
            lambda c: c.evidence.readings["leaf-0-0"].activity.ports.pop("Ethernet4"),
            "no counters for leaf-0-0 Ethernet4",
        ),
        (_idle, "sent almost nothing"),
    ],
)
def test_missing_evidence_is_said_and_is_neither_health_nor_fault(case, spoil, said):
    spoil(case)
    (gap,) = case.diagnosis.gaps
    assert said in gap
    assert case.diagnosis.verdict == "Inconclusive"


def test_sessions_that_are_unseen_are_not_lost(case):
    for name, reading in case.evidence.readings.items():
        unseen = reading.health.sessions
        case.read(name, health=replace(reading.health, sessions=frozenset(), unseen=unseen))
    assert case.diagnosis.verdict == "Healthy"
    case.carry("leaf-0-0 Ethernet8", 0)
    assert case.named == []
    assert "BGP session on leaf-0-0 Ethernet8" in case.diagnosis.gaps[0]


def test_saved_configurations_show_their_own_faults_and_never_health(case):
    def saved():
        readings = {name: Reading(r.config) for name, r in case.evidence.readings.items()}
        return diagnose(case.job, Evidence(readings, is_live=False))

    assert (saved().verdict, saved().hops[0].traffic) == ("Inconclusive", None)
    case.edit("spine-1", "PORT|Ethernet4", admin_status="down")
    (finding,) = saved().findings
    assert (finding.cause, finding.port) == ("UplinkDown", port("leaf-1-0 Ethernet12"))
    assert "spine-1 Ethernet4 is shut" in finding.remedy


def test_a_pause_trace_that_breaks_off_names_the_switch_to_read_next(case):
    del case.evidence.readings["leaf-2-0"]
    case.carry("leaf-0-0 Ethernet8", 0, paused=STORM).carry("spine-0 Ethernet8", 0, paused=STORM)
    assert switches_to_read_next(case.job, case.evidence) == ["leaf-2-0"]
    case.evidence.failures["leaf-2-0"] = "it did not answer in time"
    assert switches_to_read_next(case.job, case.evidence) == []
    assert case.named == [("PauseStorm", "spine-0 Ethernet8")]
    assert "on or beyond leaf-2-0" in case.diagnosis.findings[0].evidence


def test_pauses_that_no_nic_feeds_are_a_stuck_port_a_full_one_or_a_deadlock(case):
    case.carry("leaf-0-0 Ethernet8", 0, paused=STORM)
    assert case.named == [("PauseStorm", "spine-0 Ethernet0")]
    case.carry("spine-0 Ethernet0", 0, paused=STORM)
    assert case.named == [("PauseDeadlock", "leaf-0-0 Ethernet8")]
    case.carry("spine-0 Ethernet0", 200).carry("spine-0 Ethernet4", 395)
    assert case.named == [("Congestion", "spine-0 Ethernet4")]


def test_pauses_count_only_where_they_hold_the_job_up(case):
    case.carry("leaf-0-0 Ethernet0", 390, paused=STORM)
    case.carry("leaf-0-0 Ethernet4", 200, paused=500)
    case.carry("leaf-1-0 Ethernet0", 200, pauses_received={4: STORM * SECONDS})
    case.carry("spine-0 Ethernet8", 0, paused=STORM)
    assert case.diagnosis.verdict == "Healthy"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"groups": {RDMA: GroupActivity(1)}, "receive_discards": 1}, "HeadroomDrops"),
        ({"queue": {"dropped_packets": 9, "is_stormed": True}}, "WatchdogDrops"),
        ({"queue": {"dropped_packets": 1}}, "QueueDrops"),
        ({"receive_errors": 500}, "LinkErrors"),
        ({"receive_errors": 1}, None),
        ({"groups": {0: GroupActivity(900)}, "receive_discards": 900}, None),
    ],
)
def test_drops_are_told_apart(case, fields, cause):
    case.carry("spine-1 Ethernet4", 200, **fields)
    assert case.named == ([(cause, "spine-1 Ethernet4")] if cause else [])


def test_damaged_frames_that_a_switch_passed_on_are_blamed_on_the_first_link(case):
    case.carry("leaf-0-0 Ethernet0", 200, receive_errors=500)
    case.carry("leaf-0-0 Ethernet8", 200, send_errors=500)
    case.carry("spine-0 Ethernet0", 200, receive_errors=500)
    assert case.named == [("LinkErrors", "leaf-0-0 Ethernet0")]


def test_without_watermarks_a_wrong_mark_is_traced_to_the_leaf_and_no_further(case):
    def stray(gbps):
        return {"queues": {0: QueueActivity(octets(gbps)), RDMA: QueueActivity(octets(200 - gbps))}}

    for where in ("leaf-0-0 Ethernet8", "spine-0 Ethernet4", "leaf-1-0 Ethernet0"):
        case.carry(where, 200, **stray(200))
    assert case.named == [("HostMismarks", "leaf-0-0")]
    assert case.diagnosis.findings[0].also == tuple(case.job.leaves["leaf-0-0"])


@pytest.mark.parametrize(("queue_pairs", "spines"), [(1, 2), (1, 8), (4, 4), (16, 2), (16, 8)])
def test_fair_hashing_is_never_called_uneven(queue_pairs, spines):
    documents = fabric(spines=spines)
    spec_of(documents, "bulk")["nic"] = {"queuePairs": queue_pairs}
    case, generator = Case(documents), np.random.default_rng(spines)
    for _ in range(10):
        for uplinks in case.job.uplinks.values():
            flows = generator.multinomial(2 * queue_pairs, [1 / spines] * spines)
            for uplink, count in zip(uplinks, flows, strict=True):
                case.carry(uplink, count * 200 / queue_pairs)
        assert case.named == []


def test_the_same_skew_is_chance_for_few_flows_and_a_fault_for_many():
    def skewed(queue_pairs, gbps=390):
        documents = fabric()
        spec_of(documents, "bulk")["nic"] = {"queuePairs": queue_pairs}
        return Case(documents).carry("leaf-0-0 Ethernet8", gbps).carry("leaf-0-0 Ethernet12", 10)

    assert skewed(1).named == []
    assert "Flows collide on leaf-0-0 Ethernet8" in skewed(1).diagnosis.notes[0]
    assert "Flows collide on leaf-0-0 Ethernet8," in skewed(1, 300).diagnosis.notes[0]
    assert skewed(16).named == [("UnevenUplinks", "leaf-0-0 Ethernet8")]


def test_a_drained_spine_is_neither_missing_nor_uneven():
    documents = fabric()
    spec_of(documents, "bulk")["nic"] = {"queuePairs": 16}
    spec_of(documents, "spine-1")["state"] = "Maintenance"
    case = Case(documents).carry("leaf-0-0 Ethernet8", 350).carry("leaf-0-0 Ethernet12", 0)
    assert (case.named, case.diagnosis.notes) == (
        [],
        ["In Maintenance, so the job has fewer paths: spine-1."],
    )


def test_one_nic_that_lags_or_has_a_slower_link_straggles_but_half_of_them_do_not(case):
    case.carry("leaf-1-0 Ethernet4", 200, 0)
    assert case.named == [("LaggingNic", "leaf-1-0 Ethernet4")]
    assert case.carry("leaf-0-0 Ethernet0", 200, 0).named == []
    slower = Case(fabric()).edit("leaf-0-0", "PORT|Ethernet4", speed="200000")
    assert slower.named == [("Straggler", "leaf-0-0 Ethernet4")]


def test_a_job_at_the_gate_has_its_missing_permits_folded_under_that():
    documents = fabric()
    waiting = {"type": "Ready", "status": "False", "reason": "Handover", "message": "still in"}
    documents[-1]["status"] = {"conditions": [waiting | {"lastTransitionTime": "noon"}]}
    case = Case(documents)
    config = case.evidence.readings["leaf-1-0"].config
    status = {
        name: "Pending creation" if "RW_red" in name else "Active"
        for name in (*config["ACL_TABLE"], *config["ACL_RULE"])
    }
    (held,) = case.read("leaf-1-0", acl_status=status).diagnosis.findings
    assert (held.cause, held.remedy) == ("HeldAtGate", "see Handover in the runbook")
    assert [(each.cause, each.ports) for each in held.consequences] == [
        ("IsolationDrops", tuple(case.job.leaves["leaf-1-0"]))
    ]


def test_thresholds_that_are_not_its_own_are_noted_with_the_reason():
    rival = intent("red/rival", [3])
    outranked = Case(fabric(rival, nodes=(0, 2), profile="brisk"))
    assert outranked.named == []
    assert "on leaf-1-0 are those of red/rival" in outranked.diagnosis.notes[0]
    assert Case(fabric(rival, nodes=(0, 2), profile="brisk"), "red/rival").diagnosis.notes == []
    disabled = Case(fabric(tuning="Disabled")).diagnosis
    assert disabled.findings == []
    assert disabled.notes[0].endswith("leaf-1-0: the Fabric's tuning is Disabled.")


def test_the_manual_has_every_cause_and_every_threshold():
    manual = (Path(__file__).parents[2] / "docs/reference/diagnostics.md").read_text()
    assert set(Cause) <= set(re.findall(r"`(\w+)`", manual))
    listed = dict(re.findall(r"^\| `([A-Z_]+)` \| ([\d.]+) \|", manual, re.MULTILINE))
    assert {name: float(value) for name, value in listed.items()} == {
        name: value for name, value in vars(rules_of_thumb).items() if name.isupper()
    }
