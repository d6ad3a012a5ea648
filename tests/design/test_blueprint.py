import pytest

from railwright.design.choice import Refusal
from railwright.design.media import medium_for
from railwright.design.request import Ratio
from railwright.topology.addresses import AddressSet, subnet
from railwright.topology.platforms import built_in
from tests.design.blueprints import (
    CHASSIS,
    DEEP,
    RADIX_128,
    designed,
    documents,
    reported,
    switches,
)
from tests.fabrics import load, resource


def counts(report, fabric=0):
    return {tier["role"]: tier["switches"] for tier in report["fabrics"][fabric]["roles"]}


def says(report):
    return " ".join(sentence for fabric in report["fabrics"] for sentence in fabric["reasons"])


def hosts(chosen):
    return {
        (port["peer"]["node"], port["peer"]["nic"]): port["addresses"][0]
        for spec in switches(chosen).values()
        for port in spec["ports"]
        if "node" in port["peer"]
    }


def test_8192_gpus_fill_two_tiers_and_a_third_is_priced():
    report = reported(8192)
    assert counts(report) == {"Leaf": 128, "Spine": 64}
    # A module for each NIC, and one for each cage of two ports.
    assert report["fabrics"][0]["optics"] == 8192 + 192 * 64
    assert "would take 320 switches (+128), 28,672 optics (+8,192) and 5 hops (+2)" in says(report)


def test_8192_gpus_fill_two_tiers_where_headroom_is_tight():
    assert counts(reported(8192, hwsku="Mellanox-SN5640-O128X2")) == {"Leaf": 128, "Spine": 64}


def test_16384_gpus_take_planes_or_a_third_tier():
    report = reported(16384)
    assert (report["fabrics"][0]["planes"], counts(report)) == (2, {"Leaf": 256, "Spine": 128})
    assert "stop at 8,192 GPUs, so this takes breakout with planes, or a third tier" in says(report)
    assert counts(reported(16384, planes=1)) == {"Leaf": 256, "Spine": 256, "SuperSpine": 128}


@pytest.mark.parametrize(
    ("gpus", "options", "sentences"),
    [
        (80_000, {}, ["Two tiers in one plane stop at 8,192 GPUs, so this takes a third tier."]),
        (64, {"nic_gbps": 800}, []),  # Its planes come of the NICs' speed, and not of its size.
        (64, {"radix": 200}, []),
    ],
)
def test_only_a_way_out_of_two_tiers_that_exists_is_named(gpus, options, sentences):
    reasons = reported(gpus, **options)["fabrics"][0]["reasons"]
    assert [reason for reason in reasons if " stop at " in reason] == sentences


def test_one_switch_is_priced_where_it_would_do():
    assert "One tier (--tiers 1 --planes 1) would take 1 switch (-9)" in says(reported(64))


def test_links_down_and_links_up_share_no_cage():
    chosen = designed(344, gpus_per_node=1, oversubscription=(Ratio(5, 1),))
    cages = {port.name: port.index for port in built_in()[RADIX_128].ports}
    ports = switches(chosen)["leaf-0-0"]["ports"]
    down, up = ({cages[p["name"]] for p in ports if k in p["peer"]} for k in ("node", "switch"))
    assert (len(down), len(up), down & up) == (53, 11, set())


@pytest.mark.parametrize("planes", [None, 2])
def test_131072_gpus_take_three_tiers(planes):
    report = reported(131072, planes=planes)
    assert counts(report) == {"Leaf": 2048, "Spine": 2048, "SuperSpine": 1024}


@pytest.mark.parametrize(
    ("gpus", "advises_endpoints", "weighs_chassis"),
    [(10_000, True, False), (16_384, False, False), (32_000, False, True)],
)
def test_scheduling_is_advised_by_size(gpus, advises_endpoints, weighs_chassis):
    words = says(reported(gpus))
    assert ("endpoint-scheduled fabric is the one to choose" in words) == advises_endpoints
    assert (f"(--hwsku {CHASSIS}) would take" in words) == weighs_chassis


def test_one_chassis_is_a_whole_fabric_until_it_is_full():
    [tier] = reported(576, hwsku=CHASSIS)["fabrics"][0]["roles"]
    assert (tier["switches"], tier["lineCards"]) == (1, 16)
    assert counts(reported(584, hwsku=CHASSIS)) == {"Leaf": 3, "Spine": 2}


def test_oversubscription_is_by_tier():
    report = reported(49152, tiers=3, oversubscription=(Ratio(3, 1), Ratio(7, 1)))
    links = [(tier["down"], tier["up"]) for tier in report["fabrics"][0]["roles"]]
    assert links == [(96, 32), (112, 16), (80, 0)]
    assert "7:1 is not used" in says(reported(64, oversubscription=(Ratio(3, 1), Ratio(7, 1))))


def test_ports_are_left_unused_where_headroom_would_not_fit():
    assert "Only 384 are used: with 512, its ports need" in says(reported(64, planes=4))


def test_planes_that_the_buffer_rules_out_give_way_to_a_third_tier():
    options = {"hwsku": "Mellanox-SN5640-O128X2", "storage_ports": 3, "cable_meters": (20.0, 50.0)}
    [fabric] = reported(4096, **options)["fabrics"]
    assert fabric["tiers"] == 3


def test_borders_are_added_where_full_ones_would_lack_headroom():
    options = {"hwsku": "Mellanox-SN5640-O128X2", "sites": 2, "site_km": 400.0}
    one_class, two = (reported(1024, storage_ports=ports, **options) for ports in (0, 3))
    assert counts(one_class)["Border"] < counts(two)["Border"]


def test_a_rack_never_straddles_two_groups_of_leaves():
    homes = {}
    for name, spec in switches(designed(288, gpus_per_node=4, domain_gpus=72)).items():
        for peer in (port["peer"] for port in spec["ports"] if "node" in port["peer"]):
            assert homes.setdefault((peer["domain"], peer["rail"]), name) == name
    assert len(homes) == 4 * 4


@pytest.mark.parametrize(
    ("options", "sizes"),
    [
        ({"radix": 8}, [16, 32, 64, 96]),  # From one plane to two, and on to a third tier.
        ({"radix": 16, "planes": 2, "layout": "clos"}, [8, 64, 256]),
        ({"radix": 16, "sites": 2, "site_km": 300.0, "frontend": True}, [16, 64, 128]),
        ({"domain_gpus": 16, "scale_up_links": 2, "storage_ports": 3}, [16, 40]),
    ],
)
def test_growth_renumbers_no_host(options, sizes):
    before = {}
    for gpus in sizes:
        now = hosts(designed(gpus, **options))
        assert before.items() <= now.items()
        before = now


@pytest.mark.parametrize(
    ("options", "most"),
    [
        ({"domain_gpus": 16, "scale_up_links": 2}, 128),
        ({"frontend": True, "sites": 2, "site_km": 300.0}, 256),
    ],
)
def test_the_size_past_which_hosts_move_is_that_of_the_tightest_fabric(options, most):
    options = options | {"addresses": "10.0.0.0/16"}
    assert f"Growth up to {most} GPUs renumbers no host" in says(reported(16, **options))
    small, full, over = (hosts(designed(gpus, **options)) for gpus in (16, most, most + 16))
    assert small.items() < full.items()
    assert not small.items() < over.items()


def test_a_second_plane_or_site_renames_and_renumbers_nothing():
    first = hosts(designed(64)).items()
    assert first < hosts(designed(64, planes=2)).items()
    assert first < hosts(designed(128, sites=2, site_km=300.0)).items()


def test_up_to_its_planned_size_growth_only_adds():
    options = {"grow_to": 256, "radix": 16, "tiers": 3, "storage_ports": 2, "planes": 2}
    small, large = (switches(designed(gpus, **options)) for gpus in (40, 200))
    assert small.keys() < large.keys()
    for name, spec in small.items():
        assert spec | {"ports": []} == large[name] | {"ports": []}
        assert all(port in large[name]["ports"] for port in spec["ports"])


def test_a_run_of_nodes_is_one_prefix_in_each_plane():
    addresses = hosts(designed(128, planes=2))
    run = [a for (node, _), a in addresses.items() if "node-00008" <= node <= "node-00015"]
    assert [*map(str, AddressSet.of(map(subnet, run)).spans)] == [
        "10.128.0.128/25",
        "10.132.0.128/25",
    ]


def test_the_advised_tenant_prefix_is_the_smallest_that_fits():
    chosen = designed(64, planes=2, grow_to=64)
    length = chosen.solutions[0].plan.tenant_prefix_length

    def with_prefix(length):
        own = {"name": "backend", "prefixes": [f"10.192.0.0/{length}"]}
        return [
            *documents(chosen),
            resource("Tenant", "red", {"namespaces": ["red"], "fabrics": [own]}),
        ]

    assert load(with_prefix(length)).topologies["backend"].prefixes
    with pytest.raises(Exception, match=f"use a /{length} or larger"):
        load(with_prefix(length + 1))


@pytest.mark.parametrize(
    ("gpus", "options", "reason", "offered"),
    [
        (100, {}, "does not divide into nodes of 8", ["--gpus 104", "--gpus 96"]),
        (16384, {"tiers": 2, "planes": 1}, "each of 256 leaves, and it has 128", ["--planes 1", "--tiers 2", "--gpus 8192"]),
        (600_000, {}, "each of 147 pods", ["--gpus 524288"]),
        (10_001, {"tiers": 2, "planes": 1}, "does not divide", ["--gpus 10000", "--gpus 10008"]),
        (64, {"hwsku": "Force10-S6000", "nic_gbps": 800}, "run at 40G", ["--gpus 64"]),
        (9000, {"tiers": 1, "radix": 4}, "One switch has 4 ports", ["--gpus 9000"]),
        (64, {"planes": 3}, "run at 400G, 200G, 100G", ["--planes 2"]),
        (64, {"scheduling": "switch"}, "no virtual output queues", [CHASSIS, "--gpus 64"]),
        (64, {"cable_meters": (3.0, 900.0)}, "no headroom for 900 m", ["--gpus 64"]),
        (1024, {"addresses": "10.0.0.0/20"}, "links of backend need 2,048 addresses", ["10.0.0.0/19", "--gpus 512"]),
        (64, {"sites": 2, "site_km": 80.0}, "needs 120 MB of headroom a port", [DEEP, "--lossy-sites"]),
        (288, {"domain_gpus": 144, "scale_up_links": 2}, "a switch has 128", ["--domain-gpus 128"]),
        (64, {"storage_ports": 2, "storage_on": "frontend"}, "no frontend", ["--frontend"]),
        (64, {"border_hwsku": DEEP}, "no effect without --sites", ["--gpus 64"]),
    ],
)  # fmt: skip
def test_an_impossible_request_gets_a_reason_and_the_nearest_possible(
    gpus, options, reason, offered
):
    with pytest.raises(Refusal, match=reason) as refused:
        designed(gpus, **options)
    assert len(refused.value.nearest) == len(offered)
    for request, words in zip(refused.value.nearest, offered, strict=True):
        assert words in request.command


@pytest.mark.parametrize("hwsku", sorted(built_in()))
def test_every_built_in_hwsku_can_be_designed_with(hwsku):
    assert len(load(documents(designed(32, hwsku))).topologies["backend"].hosts) == 32


def test_a_link_is_made_of_the_cheapest_medium_that_reaches():
    lengths = (2, 2.5, 50, 51, 500, 501, 2000, 2001, 10_000, 10_001)
    assert [medium_for(meters).name.split()[0] for meters in lengths] == [
        "copper", "linear", "linear", "DSP", "DSP", "FR", "FR", "LR", "LR", "coherent",
    ]  # fmt: skip
