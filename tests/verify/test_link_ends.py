"""Both ends of each link, and lossy links."""

import pickle

import pytest

from railwright.topology.qos import PortQos
from railwright.verify.model.treatment import QosReader
from tests.fabrics import topology_of
from tests.verify.networks import beyond_the_usual, kinds, said, sites, two_tiers

CLOS = two_tiers()
SITES = sites("ab", "ab", lossy=["ab"])
MAP = "RW_CLASSES"


@pytest.mark.parametrize(
    ("table", "name", "change", "kind", "words"),
    [
        ("PORT", "Ethernet0", {"mtu": "1500"}, "MtuMismatch", "it has MTU 1500, but l0 Ethernet4 has MTU 9100"),
        ("PORT", "Ethernet0", {"speed": "200000"}, "SpeedMismatch", "it runs at 200G, but l0 Ethernet4 runs at 400G"),
        ("DSCP_TO_TC_MAP", MAP, {"48": "0"}, "ClassMismatch", "it puts DSCP 48 (cnp) in traffic class 0"),
        ("DSCP_TO_TC_MAP", MAP, {"5": "3"}, "ClassMismatch", "it puts DSCP 5 in traffic class 3"),
        ("TC_TO_QUEUE_MAP", MAP, {"6": "5"}, "ClassMismatch", "priority group 0 and queue 5, but"),
        ("TC_TO_PRIORITY_GROUP_MAP", MAP, {"6": "7"}, "ClassMismatch", "priority group 7 and queue 6, but"),
        ("SCHEDULER", "RW_Q6", {"type": "DWRR", "weight": "5"}, "ClassMismatch", "it schedules cnp with weight 5, but"),
    ],
)  # fmt: skip
def test_a_difference_across_links_is_one_finding_on_the_odd_switch(
    table, name, change, kind, words
):
    proof = CLOS.verify({("s0", table, name): change})
    [found] = proof.findings
    assert (found.kind, found.switch, found.also, proof.warnings) == (kind, "s0", (), [])
    assert words in found.message
    assert len(found.ports) == (1 if table == "PORT" else 6)


@pytest.mark.parametrize(
    ("table", "name", "change"),
    [("DSCP_TO_TC_MAP", MAP, {"7": "1"}), ("SCHEDULER", "RW_Q3", {"weight": "50"})],
    ids=["a lossy DSCP of no class", "a weight"],
)
def test_a_difference_that_loses_no_packet_is_a_warning(table, name, change):
    proof = CLOS.verify({("s0", table, name): change})
    assert (proof.findings, kinds(proof.warnings)) == ([], ["ClassMismatch"])


def test_a_port_channel_sets_the_mtu_of_its_members():
    channel = {
        ("s0", "PORTCHANNEL", "PortChannel1"): {"mtu": "1500"},
        ("s0", "PORTCHANNEL_MEMBER", "PortChannel1|Ethernet0"): {"NULL": "NULL"},
    }
    # The port is still routed on its own too, which is a fault as well.
    assert kinds(CLOS.verify(channel).findings) == ["NotRouted", "MtuMismatch"]


def test_a_class_that_is_lossy_everywhere_is_one_finding():
    edits = {(name, "DSCP_TO_TC_MAP", MAP): {"26": "0"} for name in CLOS.specs}
    [found] = CLOS.verify(edits).findings
    assert (found.kind, found.switch, found.also) == ("LossyClass", "l0", ("l1", "l2", "s0", "s1"))


def test_a_lossy_link_is_stated_as_an_exception():
    proof = SITES.verify()
    assert (proof.findings, beyond_the_usual(proof)) == (
        [],
        [
            "on 1 lossy link ECN stands in for PFC, and packets may drop: ba Ethernet4 to bb Ethernet4"
        ],
    )


def test_a_lossy_link_must_mark_and_must_not_pause():
    pausing = {("bb", "PORT_QOS_MAP", "Ethernet4"): {"pfc_enable": "3"}}
    assert said(SITES.verify(pausing).findings) == [
        "PfcOnLossyLink: bb Ethernet4: its link is lossy, but it pauses 3"
    ]
    profile = SITES.configs["ba"]["QUEUE"]["Ethernet4|3"]["wred_profile"]
    [found] = SITES.verify({("ba", "WRED_PROFILE", profile): {"ecn": "ecn_none"}}).findings
    assert (found.kind, found.switch, found.ports) == ("NoEcn", "ba", ("Ethernet4",))


def test_a_voq_switch_is_read_by_its_own_queues_and_not_another_asics():
    config = CLOS.render().configs["s0"]
    queues = {f"s0|Asic1|{key}": entry for key, entry in config["QUEUE"].items()}
    remote = {f"s0|Asic0|{key}": {"scheduler": "RW_DEFAULT"} for key in config["QUEUE"]}
    voq = config | {
        "DEVICE_METADATA": {"localhost": {"hostname": "s0", "asic_name": "asic1"}},
        "SYSTEM_PORT": {"s0|Asic1|Ethernet0": {}},
        "QUEUE": queues | remote,
    }
    classes = topology_of(CLOS.documents).fabric.spec.classes
    reader = QosReader(classes)
    plain = reader.read(config).treatment_of("Ethernet0")
    assert reader.read(voq).treatment_of("Ethernet0") is plain
    assert pickle.loads(pickle.dumps(plain)) is plain
    assert [service.is_strict for service in plain.classes] == [False, True]
    assert [*map(reader.read(voq).qos_of("Ethernet0").marks, "36")] == [True, False]


def test_qos_is_read_once_for_each_distinct_binding(monkeypatch):
    read, why_lossy = [], PortQos.why_lossy
    monkeypatch.setattr(PortQos, "why_lossy", lambda *args: read.append(args) or why_lossy(*args))
    CLOS.verify()
    # A leaf and a spine, each with one binding and its unbound ports.
    assert len(read) == 4
