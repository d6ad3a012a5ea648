from tests.fabrics import spec_of, topology_of
from tests.sites import DEEP, sites


def advice(documents, *nodes):
    topology = topology_of(documents)
    return topology.sites.advice(port for n in nodes for port in topology.nodes[f"n{n}"])


def without_links(documents, one, other):
    for name, far in ((one, other), (other, one)):
        spec = spec_of(documents, name)
        spec["ports"] = [port for port in spec["ports"] if port["peer"]["switch"] != far]
    return documents


def test_a_way_through_another_site_adds_up():
    chain = without_links(sites(99, DEEP, names="abc"), "a0", "c0")
    assert "99 km (metro, lossless, 1 ms round trip)" in advice(chain, 0, 1)
    assert "198 km (regional, lossless, 2 ms round trip)" in advice(chain, 0, 2)
    assert topology_of(chain).sites.longest.meters == 198_000


def test_sites_that_nothing_joins_are_named():
    apart = without_links(without_links(sites(2, names="abc"), "a0", "c0"), "b0", "c0")
    assert "no link leads from a to c" in advice(apart, 0, 2)


def test_only_links_in_service_count():
    documents = sites(2, borders=2, links=2)
    assert "share 1,600G" in advice(documents, 0, 1)
    spec_of(documents, "b1")["state"] = "Maintenance"
    assert "share 800G" in advice(documents, 0, 1)
    spec_of(documents, "a0")["state"] = "Fenced"
    assert "no link out of a is in service" in advice(documents, 0, 1)


def test_thin_links_do_not_bear_data_parallelism():
    documents = sites(2, lossy=True)
    for name in ("a0", "b0"):
        spec_of(documents, name)["ports"][1]["speedGbps"] = 25
    found = advice(documents, 0, 1)
    assert "(16:1), where a gigabyte takes 320 ms" in found
    assert "pipeline parallelism can cross" in found
    assert "data parallelism would stall" in found
