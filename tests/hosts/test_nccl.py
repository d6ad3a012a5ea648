import pytest

from railwright.api.fabric import FabricSpec
from railwright.api.profile import TrafficProfileSpec
from railwright.hosts.nccl import nccl_settings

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
