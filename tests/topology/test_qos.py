from railwright.configdb.config import loads
from railwright.topology.qos import lossless_priorities
from tests.fabrics import clos, rendered
from tests.shared import SHARED, needs_shared


def test_a_rendered_leaf_gives_its_lossless_class():
    leaf = rendered(clos())["leaf-0-0"]
    assert lossless_priorities(leaf, ["Ethernet0", "Ethernet4"]) == {3: [26]}
    assert lossless_priorities(leaf, ["Ethernet400"]) == {}


def test_a_dscp_counts_only_if_every_pausing_port_takes_it_there():
    leaf = rendered(clos())["leaf-0-0"]
    leaf["DSCP_TO_TC_MAP"]["OTHER"] = {"24": "3"}
    maps = leaf["PORT_QOS_MAP"]
    maps["Ethernet4"] = {**maps["Ethernet4"], "dscp_to_tc_map": "OTHER", "pfc_enable": "3,x"}
    assert lossless_priorities(leaf, ["Ethernet4"]) == {3: [24]}
    assert lossless_priorities(leaf, ["Ethernet0", "Ethernet4"]) == {3: []}


@needs_shared
def test_the_stock_maps_protect_dscp_3_and_4():
    config = loads((SHARED / "data/sonic/configs/s6000-t0-running.json").read_bytes())
    assert lossless_priorities(config, config["PORT"]) == {3: [3], 4: [4]}
