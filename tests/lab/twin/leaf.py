"""A small leaf for tests of the simulated switch, and shorthand for changing it."""

import pytest

from railwright.lab.twin import SetError, SetOps

PORTS = ["Ethernet0", "Ethernet8", "Ethernet16"]
FENCE = {"type": "DWRR", "weight": "1"}
DROP = {"PRIORITY": "100", "PACKET_ACTION": "DROP", "DST_IP": "10.128.0.0/9"}
LOSSLESS = {"pool": "ingress_lossless_pool", "size": "19456", "xoff": "1000", "dynamic_th": "0"}
TIMERS = {"action": "drop", "detection_time": "200", "restoration_time": "200"}


def leaf(hwsku="ACS-SN5600"):
    wred = {"green_min_threshold": "1000", "green_max_threshold": "2000"}
    return {
        "DEVICE_METADATA": {"localhost": {"hwsku": hwsku}},
        "PORT": {
            port: {"admin_status": "up", "lanes": str(lane), "speed": "400000"}
            for lane, port in enumerate(PORTS)
        },
        "INTERFACE": {"Ethernet0": {}, "Ethernet0|10.0.0.0/31": {}},
        "LOOPBACK_INTERFACE": {"Loopback0": {}, "Loopback1": {}},
        "BGP_GLOBALS": {"default": {"local_asn": "65001"}},
        "BGP_NEIGHBOR": {"default|10.0.0.1": {"asn": "65000"}},
        "BGP_NEIGHBOR_AF": {"default|10.0.0.1|ipv4_unicast": {"admin_status": "up"}},
        "SCHEDULER": {"FENCE_1": dict(FENCE), "strict": {"type": "STRICT"}},
        "WRED_PROFILE": {"A": dict(wred), "B": dict(wred)},
        "QUEUE": {f"{port}|3": {"scheduler": "strict", "wred_profile": "A"} for port in PORTS},
        "PORT_QOS_MAP": {port: {"pfc_enable": "3"} for port in PORTS},
        "CABLE_LENGTH": {"AZURE": dict.fromkeys(PORTS, "0m")},
        "BUFFER_POOL": {"ingress_lossless_pool": {"type": "ingress", "mode": "dynamic"}},
        "BUFFER_PROFILE": {"lossless_1": dict(LOSSLESS)},
        "BUFFER_PG": {f"{port}|3": {"profile": "lossless_1"} for port in PORTS},
        "PFC_WD": {"GLOBAL": {"POLL_INTERVAL": "200"}, "Ethernet0": dict(TIMERS)},
        "ACL_TABLE_TYPE": {
            "V4": {
                "MATCHES": ["IN_PORTS", "DST_IP"],
                "ACTIONS": ["PACKET_ACTION"],
                "BIND_POINTS": ["PORT"],
            }
        },
        "ACL_TABLE": {"T": {"type": "V4", "stage": "ingress", "ports": list(PORTS)}},
        "ACL_RULE": {"T|DROP": dict(DROP)},
    }


def counting():
    """With aliases, a watchdog on Ethernet8, and every group of counters polled."""
    config = leaf()
    groups = [
        "ACL",
        "PFCWD",
        "PG_DROP",
        "PG_WATERMARK",
        "PORT",
        "QUEUE",
        "QUEUE_WATERMARK",
        "WRED_ECN_QUEUE",
    ]
    for name, port in config["PORT"].items():
        port["alias"] = name.replace("Ethernet", "etp")
        config["PORT_QOS_MAP"][name]["pfcwd_sw_enable"] = "3"
    config["PFC_WD"]["Ethernet8"] = config["PFC_WD"].pop("Ethernet0")
    config["FLEX_COUNTER_TABLE"] = {group: {"FLEX_COUNTER_STATUS": "enable"} for group in groups}
    return config


def permit(number):
    return {
        "PRIORITY": "1000",
        "PACKET_ACTION": "FORWARD",
        "IN_PORTS": "Ethernet0",
        "DST_IP": f"10.128.{number}.0/24",
    }


def change(*, delete=(), replace=None, update=None):
    """A Set, with each path written as one string."""

    def split(values):
        return [(tuple(path.split("/")), value) for path, value in (values or {}).items()]

    return SetOps([tuple(path.split("/")) for path in delete], split(replace), split(update))


def grant(*numbers):
    return change(update={f"ACL_RULE/T|P{number}": permit(number) for number in numbers})


def refusal(switch, ops):
    """The error of a Set that must fail without writing anything."""
    before = switch.config
    with pytest.raises(SetError) as caught:
        switch.set(ops)
    assert switch.config == before
    return caught.value


def run(switch):
    while switch.step():
        pass
