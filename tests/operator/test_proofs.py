"""The operator reports what `verify` would, at the cost of what changed."""

import pytest

from railwright.executor.priority import NEVER_DEFER
from railwright.k8s import kinds
from railwright.operator.metrics import Metrics
from railwright.operator.reconcilers import proofs
from railwright.operator.summary import summaries
from railwright.verify.proof import verify
from tests import released
from tests.fabrics import clos, spec_of
from tests.operator.site import condition, eventually
from tests.planner.rig import Rig
from tests.planner.samples import RED, with_prefixes

LEAF = "leaf-0-0"
SPAN = {"type": "SPAN", "src_port": "Ethernet0", "dst_port": "Ethernet4"}


class Watched:
    """A planner on twins, and the checks on it, with a note of each that runs."""

    def __init__(self, monkeypatch, documents, configs=None):
        self.rig = Rig(documents, configs, operator=True)
        self.checked, self.reported = [], set()
        self.proofs = proofs.Proofs(self.rig.planner, self.reported.update, NEVER_DEFER)
        on_switch, across = proofs.findings_on, proofs.check_in_stages

        def findings_on(subject, qos):
            self.checked.append(subject.name)
            return on_switch(subject, qos)

        def check_in_stages(*arguments):
            self.checked.append("links")
            return across(*arguments)

        monkeypatch.setattr(proofs, "findings_on", findings_on)
        monkeypatch.setattr(proofs, "check_in_stages", check_in_stages)
        monkeypatch.setattr(proofs, "_REST_FACTOR", 0)

    async def check(self, *switches):
        self.checked.clear()
        self.proofs.touched(switches or self.rig.twins)
        await self.proofs.work.drain()
        return {name: self.proofs.condition(name).reason for name in self.rig.twins}

    def plant(self, switch, table, key, entry):
        twin = self.rig.twins[switch]
        twin.load(table, key, twin.config.get(table, {}).get(key, {}) | entry)
        self.rig.read_all()


@pytest.fixture
async def watched(monkeypatch):
    watched = Watched(monkeypatch, clos(nodes=12, rails=1))
    watched.rig.claim("a", "red", [0, 3])
    watched.rig.converge()
    assert set((await watched.check()).values()) == {"Proved"}
    return watched


async def test_a_job_costs_its_own_leaves_and_no_check_of_the_links(watched):
    watched.reported.clear()
    watched.rig.claim("b", "blue", [7], "brisk")
    written = {switch for switch, _ in watched.rig.converge()}
    assert set((await watched.check(*written)).values()) == {"Proved"}
    assert (watched.checked, watched.reported) == (["leaf-2-0"], set())


@pytest.fixture
async def observed(monkeypatch):
    """Nothing is written to it, so that an edit is checked at once."""
    configs = Rig(clos(nodes=12, rails=1)).configs
    watched = Watched(monkeypatch, clos(nodes=12, rails=1, mode="Observe"), configs)
    watched.rig.read_all()
    assert set((await watched.check()).values()) == {"Proved"}
    return watched


def longer_uplink(documents):
    spec_of(documents, LEAF)["ports"][-1]["cableMeters"] = 300


def new_release(documents):
    spec_of(documents, LEAF)["sonicVersion"] = "202511"


def moved_host(documents):
    spec_of(documents, LEAF)["ports"][0]["addresses"] = ["10.128.0.200/31"]


def fewer_spine_ports(documents):
    spec_of(documents, LEAF)["ports"].pop()
    spec_of(documents, "spine-0")["ports"].pop(0)


@pytest.mark.parametrize(
    ("edit", "checked"),
    [
        (lambda _: None, []),
        (new_release, [LEAF]),
        (longer_uplink, [LEAF, "spine-0"]),
        (fewer_spine_ports, [LEAF, "spine-0", "links"]),
        (moved_host, [LEAF, "leaf-1-0", "leaf-2-0", "leaf-3-0", "spine-0", "links"]),
    ],
)
async def test_an_edit_checks_the_switches_that_it_bears_on(observed, edit, checked):
    documents = clos(nodes=12, rails=1, mode="Observe")
    edit(documents)
    rig = observed.rig
    rig.update_topology(documents)
    observed.checked.clear()
    observed.proofs.topology_changed()
    await observed.proofs.work.drain()
    assert observed.checked == checked
    found = verify(rig.topology, {}, rig.configs).findings
    expected = {(switch, f.kind) for f in found for switch in (f.switch, *f.also)}
    assert {reading.labels for reading in observed.proofs.readings()} == expected


async def test_a_switch_that_is_touched_while_others_are_judged_waits_for_its_turn(
    watched, monkeypatch
):
    is_changing = watched.proofs._is_changing

    def touching_the_next(name):
        watched.proofs.touched(["leaf-1-0"] * (name == LEAF))
        return is_changing(name)

    monkeypatch.setattr(watched.proofs, "_is_changing", touching_the_next)
    await watched.check(LEAF, "leaf-1-0")
    assert watched.checked == [LEAF]


async def test_starting_pods_go_first_between_the_stages_of_the_check_of_links(
    observed, monkeypatch
):
    async def defer():
        observed.checked.append("pods")

    monkeypatch.setattr(proofs, "_STAGE_SECONDS", 0)
    monkeypatch.setattr(NEVER_DEFER, "defer", defer)
    observed.plant("spine-0", "PORT", "Ethernet0", {"mtu": "1500"})
    await observed.check("spine-0")
    assert observed.checked[observed.checked.index("links") :] == ["links", *["pods"] * 4]


async def test_no_step_of_a_handover_is_reported_as_a_finding(watched):
    rig = watched.rig
    rig.planner.set_claims({"a": None})
    rig.claim("b", "blue", [0, 3])
    reasons = set((await watched.check()).values())
    while rig.round():
        reasons.update((await watched.check()).values())
    assert (reasons, rig.reason("b")) == ({"Proved"}, "Isolated")
    assert LEAF in watched.checked


async def test_a_switch_that_never_rests_is_unknown_and_still_shows_other_findings(
    watched, monkeypatch
):
    monkeypatch.setattr(proofs, "PATIENCE_SECONDS", 0)
    watched.rig.planner.set_claims({"a": None})
    assert (await watched.check())[LEAF] == "Progressing"
    watched.plant(LEAF, "MIRROR_SESSION", "m", SPAN)
    assert (await watched.check())[LEAF] == "Mirrored"


async def test_a_finding_across_a_link_is_reported_on_its_switch(monkeypatch):
    configs = Rig(clos(rails=1)).configs
    watched = Watched(monkeypatch, clos(rails=1, mode="Observe"), configs)
    watched.rig.read_all()
    assert set((await watched.check()).values()) == {"Proved"}
    watched.plant("spine-0", "PORT", "Ethernet0", {"mtu": "1500"})
    assert (await watched.check("spine-0"))["spine-0"] == "MtuMismatch"
    assert watched.checked == ["spine-0", "links"]


async def test_a_former_prefix_is_known_on_each_of_its_owners_leaves(monkeypatch):
    watched = Watched(monkeypatch, with_prefixes(clos(rails=1), red=RED))
    watched.rig.claim("a", "red", [0])
    watched.rig.converge()
    watched.rig.update_topology(clos(rails=1))
    watched.rig.claim("b", "red", [3])
    watched.rig.converge()
    await watched.check()
    assert set((await watched.check("leaf-1-0")).values()) == {"Proved"}
    assert RED in str(watched.rig.twins["leaf-1-0"].config["ACL_RULE"])


async def test_it_finds_what_verify_finds_in_what_the_last_release_left(monkeypatch):
    documents = released.documents("dual")
    documents[0]["spec"]["mode"] = "Observe"
    watched = Watched(monkeypatch, documents, released.configs("dual"))
    rig = watched.rig
    for owner, nodes in released.intents("dual").items():
        rig.claim(owner, owner, nodes)
    rig.read_all()
    await watched.check()
    found = verify(rig.topology, rig.planner.allocator.claims, rig.configs).findings
    expected = {(switch, f.kind) for f in found for switch in (f.switch, *f.also)}
    assert {reading.labels for reading in watched.proofs.readings()} == expected
    assert {(LEAF, "NoDefaultDeny"), ("spine-0", "LoginsOpen")} <= expected


async def test_a_mirror_to_a_host_shows_in_the_condition_the_metric_and_an_event(site, monkeypatch):
    made, init = [], Metrics.__init__
    monkeypatch.setattr(Metrics, "__init__", lambda self: (init(self), made.append(self))[0])

    def gauge():
        labels = {"fabric": "f", "switch": LEAF, "reason": "Mirrored"}
        return made[-1].registry.get_sample_value("railwright_findings", labels)

    async def has_event():
        events = await site.kube.list(kinds.EVENT, "default")
        about = {(e["involvedObject"]["name"], e["reason"], e["type"]) for e in events}
        return (LEAF, "Mirrored", "Warning") in about

    await site.running()
    await site.expect("Switch", LEAF, "Proved", of="Proved")
    site.twins[LEAF].load("MIRROR_SESSION", "m", SPAN)
    switch = await site.expect("Switch", LEAF, "Mirrored", of="Proved")
    assert "MIRROR_SESSION|m copies packets to a host" in condition(switch, "Proved")["message"]
    assert (condition(switch)["reason"], gauge()) == ("Converged", 1)
    await eventually(has_event)
    (summary,) = await summaries(site.kube, "f")
    assert [(group.reason, group.names) for group in summary.unproved] == [("Mirrored", [LEAF])]

    await site.submit("red", "job", [0, 3])
    await site.expect_held("red", {0: False, 3: False})

    site.twins[LEAF].load("MIRROR_SESSION", "m", None)
    await site.expect("Switch", LEAF, "Proved", of="Proved")
    assert gauge() is None
