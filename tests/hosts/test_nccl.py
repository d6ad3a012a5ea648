import pytest

from railwright.api.fabric import FabricSpec
from railwright.api.profile import TrafficProfileSpec
from railwright.hosts.files import nccl_conf
from railwright.hosts.nccl import nccl_settings
from railwright.manifests.parse import parse
from tests.fabrics import clos

RDMA = {"name": "rdma", "dscp": 26, "pfcPriority": 3, "lossless": True}
STOCK = {"name": "stock", "dscp": 4, "pfcPriority": 4, "lossless": True}
TC, PAIRS = "NCCL_IB_TC", "NCCL_IB_QPS_PER_CONNECTION"


@pytest.mark.parametrize(
    ("classes", "hosts", "profile", "expected"),
    [
        ([RDMA], {}, None, {TC: "106"}),
        ([], {}, None, {}),
        ([STOCK, RDMA], {}, None, {TC: "106"}),
        ([RDMA, STOCK | {"weight": 50}], {}, None, {TC: "18"}),
        ([RDMA, STOCK], {"defaultClass": "stock"}, None, {TC: "18"}),
        ([RDMA, STOCK], {"defaultClass": "stock"}, {"class": "rdma"}, {TC: "106"}),
        ([RDMA], {}, {"class": "rdma", "nic": {"queuePairs": 4}}, {TC: "106", PAIRS: "4"}),
        ([RDMA], {}, {"class": "elsewhere"}, {}),
    ],
)
def test_settings_follow_the_class_and_the_profile(classes, hosts, profile, expected):
    isolation = {"protectedPrefixes": ["10.0.0.0/8"]}
    fabric = FabricSpec.model_validate({"classes": classes, "hosts": hosts, "isolation": isolation})
    assert nccl_settings(fabric, profile and TrafficProfileSpec.model_validate(profile)) == expected


def test_nccl_is_told_of_a_fabric_that_has_only_ipv6():
    def fabric(name, *prefixes):
        spec = {"classes": [RDMA], "isolation": {"protectedPrefixes": [*prefixes]}}
        return parse(clos()[0] | {"metadata": {"name": name}, "spec": spec})[0]

    six, both = fabric("six", "fd00::/32"), fabric("both", "fd00::/32", "10.0.0.0/8")
    assert nccl_settings(six.spec, None) == {TC: "106", "NCCL_IB_ADDR_FAMILY": "AF_INET6"}
    assert nccl_settings(both.spec, None) == {TC: "106"}
    assert "\nNCCL_IB_ADDR_FAMILY=AF_INET6" in nccl_conf("n0", [six], None)
    assert "# NCCL_IB_ADDR_FAMILY is left for each job" in nccl_conf("n0", [six, both], None)
