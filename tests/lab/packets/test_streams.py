"""Members that stay lose no packet while the real writers change the switches under them."""

from contextlib import ExitStack, asynccontextmanager, contextmanager
from ipaddress import ip_address
from random import Random

import pytest

from railwright.lab.packets.packet import Packet
from tests import released
from tests.executor.lab import lab_of
from tests.fabrics import rendered, spec_of
from tests.lab.packets.fabrics import LEAF, dual_stack, released_dual_stack
from tests.lab.packets.guarded import ADDRESSING, SERVICES, VERSIONS, documents_of

RED, BLUE = ("n0", "n3"), ("n1", "n4")
PAIRS = [RED, RED[::-1], BLUE, BLUE[::-1], ("n0", "storage"), ("n4", "storage"), ("storage", "n3")]
MOVING = ("n2", "n5")


def with_members(documents, **nodes):
    for name, members in nodes.items():
        spec_of(documents, name)["members"] = [{"node": node} for node in members]
    return documents


def ends_of(lab, host):
    return [(host, address, ip_address(address).version) for address in lab.addresses(host)]


class Watch:
    """At every move of any switch, each node sends to each address of each other node."""

    def __init__(self):
        self.lab, self.moves, self.faults = None, 0, []
        self.sides = {node: [] for node in MOVING}
        """The owners that a node has been in touch with, in turn."""

    def __call__(self, twin):
        if not self.lab:
            return
        self.moves += 1
        ends = [end for host in (*RED, *BLUE, *MOVING) for end in ends_of(self.lab, host)]
        packets = [
            (sender, Packet(source, destination))
            for sender, source, version in ends
            for receiver, destination, other in ends
            if sender != receiver and version == other
        ]
        deliveries = self.lab.send_all(packets)
        joined = {frozenset((d.sender, host)) for d in deliveries for host in d.hosts}

        def owners_near(node):
            near = {host for pair in joined if node in pair for host in pair}
            return [name for name, own in (("red", RED), ("blue", BLUE)) if near.intersection(own)]

        for node in (*RED, *BLUE, *MOVING):
            owners = owners_near(node)
            if len(owners) > 1:
                self.faults.append(f"at move {self.moves}, of {twin.name}, {node} reaches both")
            if node in MOVING and self.sides[node][-1:] != [owners]:
                self.sides[node].append(owners)


@asynccontextmanager
async def watched(lab_for, documents, configs):
    async with lab_of(documents, configs, shuffle=Random(0)) as run:
        watch = Watch()
        for twin in run.twins.values():
            twin.on_move = watch
        watch.lab = lab_for(documents, run.twins)
        watch(run.twins[LEAF])
        yield run, watch


@contextmanager
def streaming(lab):
    with ExitStack() as stack:
        yield {
            (*pair, version): stack.enter_context(lab.stream(*pair, version))
            for pair in PAIRS
            for version in VERSIONS
        }


def losses(streams):
    return {ends: stream.lost for ends, stream in streams.items() if stream.lost}


@pytest.mark.parametrize("addressing", ADDRESSING)
async def test_a_handover_of_other_nodes(lab_for, addressing):
    before = with_members(documents_of(addressing), train=[*RED, *MOVING])
    after = with_members(documents_of(addressing), serve=[*BLUE, *MOVING])
    async with watched(lab_for, before, rendered(before)) as (run, watch):
        with streaming(watch.lab) as streams:
            await run.apply(after)
        assert set(run.reasons.values()) == {"Converged"}
    assert watch.faults == []
    assert watch.sides == {node: [["red"], [], ["blue"]] for node in MOVING}
    assert losses(streams) == {}
    assert min(stream.sent for stream in streams.values()) > watch.moves > 8


@pytest.mark.parametrize("case", ["dual", "prefixes"])
async def test_the_upgrade_from_the_last_release(lab_for, case):
    documents, stages = dual_stack(case), set()
    async with watched(lab_for, documents, released_dual_stack(case)) as (run, watch):
        run.state_store.documents = released.stored(case)
        lab, leaf = watch.lab, run.twins[LEAF]
        outside = Packet(lab.address("n2"), lab.address("storage"))
        with streaming(lab) as streams:
            await run.apply(documents)
            stages.update(change.stage for change in run.sent)
            assert run.reasons[LEAF] == "NoDefaultDeny"
            assert "RW_ISOLATE" not in leaf.config["ACL_TABLE"]
            assert lab.send("n2", outside).hosts == {"storage"}

            spec_of(documents, "f")["isolation"]["services"] = SERVICES
            await run.apply(documents, allow_disruption=True)
            stages.update(change.stage for change in run.sent)
        assert set(run.reasons.values()) == {"Converged"}
        assert lab.send("n2", outside).hosts == set()
    assert stages >= {"bind", "guards", "permits", "enforce", "unbind", "deny", "logins"}
    assert watch.faults == []
    assert watch.sides == {node: [[]] for node in MOVING}
    assert losses(streams) == {}
    assert min(stream.sent for stream in streams.values()) > watch.moves > 20


async def test_they_notice_a_permit_that_goes_for_one_move_and_one_too_many(lab_for):
    documents = documents_of("ports")
    async with watched(lab_for, documents, rendered(documents)) as (run, watch):
        leaf = run.twins[LEAF]
        rules = {key: rule for key, rule in leaf.config["ACL_RULE"].items() if "|RW_red_" in key}
        key = next(key for key, rule in rules.items() if rule.get("DST_IP") == "10.128.0.6/31")
        path, wider = f"/ACL_RULE/{key}", rules[key] | {"IN_PORTS": "Ethernet0,Ethernet4"}
        with streaming(watch.lab) as streams:
            leaf.apply_patch([{"op": "remove", "path": path}])
            assert watch.faults == []
            leaf.apply_patch([{"op": "add", "path": path, "value": wider}])
    assert losses(streams).keys() == {("n0", "n3", 4)}
    assert watch.faults
