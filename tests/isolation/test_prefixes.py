"""Tenant prefixes: a granted port's second address, and its part in revoke-before-grant."""

from dataclasses import replace

import pytest

from railwright.planner.model import Observed, Unknown
from railwright.planner.ports.records import to_record
from railwright.planner.static.compiled import Goal
from railwright.planner.status.pods import exposure, startable
from railwright.verify.proof import verify
from tests.fabrics import ADOPTED, FIXED_RULES, claim, clos, intent, rendered, stock
from tests.planner.rig import Rig
from tests.planner.samples import BLUE, RED, RED6, compact, with_prefixes
from tests.planner.simulation import acl_status, release_if_ready

LEAF, OTHER = "leaf-0-0", "leaf-1-0"
DROP = (None, "10.128.0.0/9")


def fabric(tenants=(("red", RED),), **options):
    return with_prefixes(clos(**{"rails": 1, "spines": 0, **options}), **dict(tenants))


def rig_of(documents, *jobs, **planner):
    """Each job is an owner and its nodes, and is running."""
    rig = Rig(documents, compact(documents), **planner)
    for owner, nodes in jobs:
        rig.claim(owner, owner, nodes)
    rig.converge()
    assert {rig.reason(owner) for owner, _ in jobs} <= {"Isolated"}
    return rig


def prefix_addresses(rig, leaf=LEAF):
    keys = rig.twins[leaf].config["INTERFACE"]
    return {key for key in keys if "|10.20" in key or "|fd00:0:c8:" in key}


def findings(rig):
    return verify(rig.topology, rig.planner.allocator.claims, rig.configs).findings


@pytest.mark.parametrize("operator", [False, True])
def test_a_job_costs_its_own_leaves_two_moves_and_one_rule_whatever_the_scatter(operator):
    rig = rig_of(fabric(nodes=9), ("red", [6, 8]), operator=operator)
    before = {name: twin.moves for name, twin in rig.twins.items()}
    rig.claim("new", "red", [0, 2, 4])
    assert rig.converge() == [(LEAF, "permits"), (OTHER, "permits")]
    assert [twin.moves - before[name] for name, twin in rig.twins.items()] == [2, 2, 0]
    assert rig.rules(LEAF) == {DROP, ("Ethernet0,Ethernet8", RED)}
    assert prefix_addresses(rig) == {"Ethernet0|10.200.0.0/31", "Ethernet8|10.200.0.4/31"}
    assert release_if_ready(rig.planner, "new").message.endswith(f"with addresses in {RED}")
    assert (rig.flaps, rig.converge(), findings(rig)) == ([], [], [])


def test_what_render_gives_is_what_the_planner_comes_to():
    documents = fabric({"red": RED6, "blue": BLUE}, rails=2, ipv6=True, isolation={"rails": "Same"})
    rig = rig_of(documents, ("red", [0, 4]), ("blue", [1]))
    documents += [intent("red/a", [0, 4]), intent("blue/b", [1])]
    for name, config in rendered(documents).items():
        assert all(rig.configs[name][t] == config[t] for t in ("ACL_RULE", "INTERFACE"))
    places = (RED6, "fe80::/10", "ff02::/16", "10.128.0.0/31", "10.128.0.16/31")
    red = {("Ethernet0", prefix) for prefix in places}
    assert {rule for rule in rig.rules(LEAF) if rule[0] == "Ethernet0"} == red
    assert findings(rig) == []


def test_a_pod_waits_for_its_address_in_the_kernel():
    rig = rig_of(fabric())
    twin = rig.twins[LEAF]
    twin.auto_program = False
    rig.claim("red", "red", [0])
    rig.converge()
    twin.program()
    rig.read_all()
    assert set(acl_status(twin).values()) == {"Active"}
    assert (
        rig.reason("red"),
        startable(rig.planner, "red"),
    ) == ("Programming", set())
    twin.program()
    rig.read_all()
    assert rig.reason("red") == "Isolated"


@pytest.mark.parametrize("tenants", [{"red": RED}, {"red": RED, "blue": BLUE}])
def test_a_neighbour_entry_keeps_the_port_from_its_next_owner_but_not_its_last_job_from_ending(
    tenants,
):
    rig = rig_of(fabric(tenants), ("red", [0]), operator=True)
    assert rig.twins[LEAF].hear("Ethernet0", "10.200.0.1")
    rig.planner.set_claims({"red": None})
    rig.claim("blue", "blue", [0])
    rig.converge()
    assert (rig.rules(LEAF), prefix_addresses(rig), to_record("red", rig.planner.allocator)) == (
        {DROP},
        set(),
        None,
    )
    assert release_if_ready(rig.planner, "blue").message == (
        "leaf-0-0 still has a neighbour entry for 10.200.0.1 of red on Ethernet0; "
        "run `sonic-clear arp 10.200.0.1` there, or set isolation.clearNeighbours"
    )
    rig.use(fabric({}))  # Not even a restart without the prefix forgets whose it is.
    rig.restart(operator=True)
    rig.converge()
    assert rig.reason("blue") == "NeighbourLingers"
    rig.twins[LEAF].forget("10.200.0.1")
    rig.converge()
    assert rig.reason("blue") == "Isolated"
    assert rig.kept[LEAF][1].prefixes == set()


def test_a_leaf_that_hides_its_neighbours_grants_nothing_more():
    rig = rig_of(fabric(), ("red", [0]))
    twin = rig.twins[LEAF]
    rig.planner.observe(LEAF, Observed(twin.config, acl_status(twin)))
    rig.claim("blue", "blue", [1])
    assert (rig.reason("blue"), rig.planner.next_change(LEAF)) == ("ReadDenied", None)


@pytest.mark.parametrize(
    ("before", "after", "kept", "gained"),
    [
        ({}, {"red": RED}, "10.128.0.0/31", RED),
        ({"red": RED}, {"red": BLUE}, RED, BLUE),
        ({"red": RED}, {}, RED, "10.128.0.0/31"),
    ],
)
def test_a_running_job_keeps_its_addresses_through_a_change_of_prefix(before, after, kept, gained):
    rig = rig_of(fabric(before), ("red", [0]))
    had = prefix_addresses(rig)
    rig.use(fabric(after))
    rig.kept.clear()  # The switch alone says enough.
    rig.restart()
    rig.converge()
    assert rig.rules(LEAF) == {DROP, ("Ethernet0", kept), ("Ethernet0", gained)}
    assert (had <= prefix_addresses(rig), rig.reason("red"), findings(rig)) == (
        True,
        "Isolated",
        [],
    )
    rig.claim("later", "red", [1])
    rig.planner.set_claims({"red": None})
    rig.converge()
    fresh = rig_of(fabric(after), ("red", [1]))
    assert (rig.rules(LEAF), prefix_addresses(rig)) == (fresh.rules(LEAF), prefix_addresses(fresh))


def test_a_prefix_passes_to_another_tenant_only_once_even_an_unread_leaf_is_done_with_it():
    rig = rig_of(fabric(), ("red", [0]), operator=True)
    rig.use(fabric({"blue": RED}))
    rig.restart(operator=True)
    rig.unreachable = {LEAF}
    rig.claim("blue", "blue", [3])
    rig.converge()
    assert "whose ledger has not been read" in release_if_ready(rig.planner, "blue").message
    rig.planner.observe(LEAF, Unknown("down", rig.kept[LEAF][1]))
    rig.converge()
    assert (rig.reason("blue"), rig.rules(OTHER)) == ("PrefixInUse", {DROP})
    rig.unreachable = set()
    rig.planner.set_claims({"red": None})
    rig.converge()
    assert rig.reason("blue") == "Isolated"


def test_an_unread_leaf_holds_up_no_tenant_that_its_ledger_does_not_concern():
    rig = rig_of(fabric({"red": RED, "blue": BLUE}), ("red", [0]), operator=True)
    rig.restart(operator=True)
    rig.unreachable = {LEAF}
    rig.planner.observe(LEAF, Unknown("down", rig.kept[LEAF][1]))
    rig.claim("blue", "blue", [3])
    rig.converge()
    assert rig.reason("blue") == "Isolated"


def test_a_spared_owner_loses_neither_rule_nor_address():
    rig = rig_of(fabric(), ("red", [0, 1]))
    had = rig.rules(LEAF), prefix_addresses(rig)
    rig.use(fabric({}))
    rig.planner.update_topology(rig.topology, {}, goal=Goal(spared=frozenset({"red"})))
    assert (rig.converge(), (rig.rules(LEAF), prefix_addresses(rig))) == ([], had)


def test_a_claim_whose_tenant_is_in_doubt_is_not_renumbered():
    rig = rig_of(fabric(), ("red", [0, 3]))
    claim = rig.planner.allocator.claims["red"]
    rig.use(fabric({}))
    rig.planner.update_topology(rig.topology, {"red": replace(claim, keeps_addresses=True)})
    assert (rig.converge(), rig.reason("red")) == ([], "Isolated")


def test_an_address_that_drifts_away_comes_back_and_a_stray_one_goes():
    rig = rig_of(fabric(), ("red", [0]), ("blue", [1]))
    rig.twins[LEAF].load("INTERFACE", "Ethernet0|10.200.0.0/31", None)
    rig.twins[LEAF].load("INTERFACE", "Ethernet4|10.200.0.2/31", {})
    assert rig.converge() == [(LEAF, "permits")]
    assert prefix_addresses(rig) == {"Ethernet0|10.200.0.0/31"}


@pytest.mark.parametrize("tenants", [{}, {"red": RED}, {"blue": RED}])
def test_an_address_that_comes_back_without_its_rule_goes_again(tenants):
    rig = rig_of(fabric(), ("red", [0]))
    rig.planner.set_claims({"red": None})
    rig.converge()
    rig.use(fabric(tenants))
    rig.restart()
    rig.twins[LEAF].load("INTERFACE", "Ethernet0|10.200.0.0/31", {})
    assert rig.converge() == [(LEAF, "permits")]
    assert (prefix_addresses(rig), rig.planner.switch_status(LEAF).reason) == (set(), "Converged")


def test_no_job_starts_on_a_port_that_a_sites_address_opens_to_a_running_tenant():
    rig = rig_of(fabric(), ("red", [0]))
    rig.twins[OTHER].load("INTERFACE", "Ethernet0|10.200.0.129/25", {})
    rig.claim("blue", "blue", [3])
    rig.claim("bystander", "blue", [4])
    rig.converge()
    assert (rig.reason("blue"), rig.reason("bystander")) == ("PrefixInUse", "Isolated")
    found = exposure(rig.planner, "blue", rig.planner.allocator.claims["blue"].ports)
    assert "10.200.0.129/25" in found.message
    assert "10.200" not in found.as_told_to_tenant.message


def test_a_sites_own_address_in_the_prefix_is_left_alone_and_holds_the_tenant():
    documents = fabric(**ADOPTED)
    rig = Rig(documents, stock(fabric()))
    rig.twins[OTHER].load("INTERFACE", "Ethernet0|10.200.0.129/25", {})
    rig.claim("red", "red", [0])
    rig.planner.set_unstarted("red", rig.planner.allocator.claims["red"].ports)
    rig.claim("blue", "blue", [4])
    rig.converge()
    assert release_if_ready(rig.planner, "red").message == (
        f"INTERFACE|Ethernet0|10.200.0.129/25 on {OTHER} lies inside {RED}; "
        "remove it, or choose another prefix"
    )
    assert (rig.reason("blue"), prefix_addresses(rig, OTHER)) == (
        "Isolated",
        {"Ethernet0|10.200.0.129/25"},
    )


def test_under_an_external_underlay_it_says_what_it_cannot_see_and_unmanage_leaves_no_address():
    found = stock(fabric())
    rig = Rig(fabric(**ADOPTED), found)
    rig.claim("red", "red", [0])
    rig.converge()
    assert release_if_ready(rig.planner, "red").message.endswith(
        f"advertised, which {LEAF} may not do"
    )
    rig.unmanage()
    assert prefix_addresses(rig), "taking it away cuts the job, and so needs approval"
    rig.unmanage(allow_disruption=True)
    assert rig.configs == found


def test_rendered_addresses_go_with_their_job_and_unmanage_does_not_bring_them_back():
    documents = fabric()
    rig = Rig(documents, compact([*documents, intent("red/a", [0, 1])]))
    rig.claim("red", "red", [1])
    assert [stage for _, stage in rig.converge() if stage != "tune"] == ["permits"] * 2
    assert prefix_addresses(rig) == {"Ethernet4|10.200.0.2/31"}
    rig.unmanage(allow_disruption=True)
    assert prefix_addresses(rig) == set()


def test_render_on_a_current_configuration_takes_former_addresses_away():
    jobs = [intent("red/a", [0])]
    before = rendered([*fabric(**ADOPTED), *jobs], stock(fabric()))
    after = [*fabric({"red": BLUE}, **ADOPTED), *jobs]
    assert rendered(after, before) == rendered(after, stock(fabric()))


def test_a_job_takes_a_port_from_an_idle_owner_even_if_another_idle_port_is_unusable():
    rig = Rig(fabric(**ADOPTED), stock(fabric()))
    everything = claim(rig.topology, "red", range(6))
    rig.planner.set_claims({"idle": replace(everything, standing="Idle")})
    rig.converge()
    rig.twins[LEAF].load("INTERFACE", "Ethernet8|10.128.0.4/31", None)
    rig.claim("blue", "blue", [0])
    rig.converge()
    assert (rig.reason("blue"), rig.reason("idle")) == ("Isolated", "Isolated")
    assert prefix_addresses(rig) == {"Ethernet4|10.200.0.2/31"}


def test_an_idle_owner_that_does_not_fit_keeps_no_leaf_from_enforcing():
    documents = fabric(
        {}, isolation={"ruleBudget": FIXED_RULES + 2, "reservePercent": 0}, **ADOPTED
    )
    rig = Rig(documents, stock(fabric()))
    rig.claim("blue", "blue", [0])
    rig.planner.set_claims({"idle": replace(claim(rig.topology, "red", range(6)), standing="Idle")})
    rig.converge()
    assert (rig.reason("blue"), rig.reason("idle")) == ("Isolated", "RuleBudgetExceeded")
