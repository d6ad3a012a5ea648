"""`explain` on twins under load, with unnumbered links, port channels and shared subnets.

Leaves `leaf-0-0` to `leaf-2-0` have hosts on Ethernet0 to 12 and uplinks on Ethernet16 to 28. The
other member of a port channel is 256 higher.
"""

import pytest

from railwright.lab.twin.load import scenario
from tests.diagnose.bench import Bench
from tests.diagnose.cases import Case, named
from tests.fabrics import (
    clos,
    host_channels,
    host_vlans,
    intent,
    spec_of,
    sub_interfaces,
    unnumbered,
    uplink_channels,
)

HOST, UPLINK, MATE = (("leaf-1-0", f"Ethernet{n}") for n in (4, 20, 276))
FORMS = {
    "unnumbered": [unnumbered, host_vlans],
    "channels": [uplink_channels, host_channels],
    "both": [uplink_channels, unnumbered, sub_interfaces],
}


def documents_of(form):
    documents = clos(12, rails=1, per_leaf=4, spines=4)
    for edit in FORMS[form]:
        edit(documents)
    for profile in ("bulk", "brisk"):
        spec_of(documents, profile)["nic"] = {"queuePairs": 32}
    return [*documents, intent("red/job", [0, 1, 4, 5, 8, 9]), intent("blue/other", [2, 3, 6, 7])]


def explained(form, *faults):
    fabric = Bench(documents_of(form))
    return fabric.explain(*faults, jobs=fabric.jobs(gbps=160))


@pytest.mark.parametrize("form", FORMS)
def test_a_healthy_fabric_has_no_cause(form):
    diagnosis = explained(form)
    assert (named(diagnosis), diagnosis.gaps) == ([], [])
    assert diagnosis.hops[0].in_force.isolation == "Enforced"


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (scenario.LinkDown(UPLINK), "UplinkDown"),
        (scenario.SessionDown(UPLINK), "UplinkUnrouted"),
        (scenario.SkewedHash(UPLINK), "UnevenUplinks"),
        (scenario.LinkDown(HOST), "HostLinkDown"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named_with_its_port_and_nothing_else_is(form, fault, cause):
    assert set(named(explained(form, fault))) == {(cause, " ".join(fault.port))}


def test_a_dead_members_traffic_moves_to_its_mate_and_the_finding_says_so():
    fabric = Bench(documents_of("channels"))

    def sent(*faults):
        fabric.traffic.scenario = scenario.Scenario(fabric.jobs(gbps=40), faults)
        fluid, _ = fabric.traffic._settle()
        streams = fluid.demand.streams
        assert all(stream.route.arrives for stream in streams)
        ends = (UPLINK, MATE, ("leaf-1-0", "Ethernet16"))
        return [
            sum(s.rate for s in streams if e in [h.queue.end for h in s.route.hops]) for e in ends
        ]

    (one, mate, other), after = sent(), sent(scenario.LinkDown(UPLINK))
    assert one > 0
    assert after == pytest.approx([0, one + mate, other])
    (finding,) = explained("channels", scenario.LinkDown(UPLINK)).findings
    assert "PortChannel6 carries all its traffic on 1 of 2 members" in finding.evidence


def test_a_narrow_channel_beside_wide_ones_is_not_uneven_but_an_idle_member_is():
    documents = documents_of("both")
    for switch, port in (MATE, ("spine-1", "Ethernet260")):
        ports = spec_of(documents, switch)["ports"]
        ports[:] = [each for each in ports if each["name"] != port]
    case = Case(documents)
    for port in case.job.uplinks["leaf-1-0"]:
        case.carry(port, 300 if port == UPLINK else 150)
    assert case.named == []
    (finding,) = (
        case.carry("leaf-1-0 Ethernet16", 300).carry("leaf-1-0 Ethernet272", 0).diagnosis.findings
    )
    assert (finding.cause, finding.port.name) == ("UnevenUplinks", "Ethernet16")
    assert "2 members of PortChannel5" in finding.evidence
