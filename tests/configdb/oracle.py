"""The reference checker's verdicts, and configurations to ask it about."""

import json

from railwright.configdb.config import loads
from railwright.configdb.invalid import foreign_errors, lane_errors
from tests.shared import SHARED
from tests.yang import reference_faults

RELEASES = ("202505", "202605")
REAL = (
    "7060x6-t0-qos",
    "7800r3a-voq-linecard",
    "s6000-t0-pfcwd",
    "s6000-t0-running",
    "sn4600c-t1-dynamic",
    "sn4700-t1-dynamic-buffers",
)


def real(name):
    return loads((SHARED / f"data/sonic/configs/{name}.json").read_bytes())


def place(fault):
    """`TABLE|key field`, or `TABLE|key`."""
    return fault.partition(": ")[0]


def entry_of(fault):
    return place(fault).partition(" ")[0]


def model_faults(config, release):
    """Shared lanes are the updater's own check, which no model makes."""
    lanes = {*lane_errors(config)}
    return [fault for fault in foreign_errors(config, release) if fault not in lanes]


def verdicts(configs, release):
    """The checker's faults for each configuration. It gives up after 20 in one."""
    found = (reference_faults(config, release) for config in configs)
    return [[f for f in faults if not f.startswith("stopped after")] for faults in found]


def changed(config, table, key, field=None, value=None):
    """A copy with one field set or removed, or with no field, one entry."""
    config = json.loads(json.dumps(config))  # Rendered ports share entries, and these must not.
    holder = config.setdefault(table, {})
    holder, name = (holder, key) if field is None else (holder.setdefault(key, {}), field)
    if value is None:
        del holder[name]
    else:
        holder[name] = value
    return {table: rows for table, rows in config.items() if rows}


def without(config, faults):
    for fault in {*map(place, faults)}:
        entry, _, field = fault.partition(" ")
        config = changed(config, *entry.split("|", 1), field or None)
    return config


def small():
    """A valid switch with one or two entries in most tables that a fabric uses."""
    ports = {
        f"Ethernet{n}": {"lanes": str(n), "speed": "100000", "admin_status": "up", "fec": "rs"}
        for n in (0, 4, 8)
    }
    return {
        "ACL_RULE": {"DATA|ONE": {"PRIORITY": "9", "PACKET_ACTION": "DROP", "DST_IP": "10.0.0.0/8"}},
        "ACL_TABLE": {"DATA": {"type": "L3", "stage": "ingress", "ports": ["Ethernet0", "PortChannel1"]}},
        "BUFFER_PG": {"Ethernet0|3-4": {"profile": "lossless"}},
        "BUFFER_POOL": {"pool": {"type": "ingress", "mode": "dynamic", "size": "1000"}},
        "BUFFER_PORT_INGRESS_PROFILE_LIST": {"Ethernet0": {"profile_list": "lossless"}},
        "BUFFER_PROFILE": {"lossless": {"pool": "pool", "size": "0", "dynamic_th": "0"}},
        "BUFFER_QUEUE": {"Ethernet0|0-2": {"profile": "lossless"}},
        "CABLE_LENGTH": {"AZURE": {"Ethernet0": "5m"}},
        "DEVICE_METADATA": {"localhost": {"hostname": "one", "hwsku": "Force10-S6000"}},
        "DEVICE_NEIGHBOR": {"Ethernet0": {"name": "two", "port": "Ethernet0"}},
        "DEVICE_NEIGHBOR_METADATA": {"two": {"type": "LeafRouter", "mgmt_addr": "10.9.0.2"}},
        "DSCP_TO_TC_MAP": {"AZURE": {"3": "3", "4": "4"}},
        "FEATURE": {"bgp": {"state": "enabled"}},
        "INTERFACE": {"Ethernet0": {}, "Ethernet0|10.0.0.0/31": {}},
        "LOOPBACK_INTERFACE": {"Loopback0": {}, "Loopback0|10.1.0.1/32": {}},
        "PFC_WD": {"Ethernet0": {"action": "drop", "detection_time": "200", "restoration_time": "200"}},
        "PORT": ports,
        "PORTCHANNEL": {"PortChannel1": {"admin_status": "up"}},
        "PORTCHANNEL_INTERFACE": {"PortChannel1": {}, "PortChannel1|10.0.0.2/31": {}},
        "PORTCHANNEL_MEMBER": {"PortChannel1|Ethernet4": {}},
        "PORT_QOS_MAP": {"Ethernet0": {"dscp_to_tc_map": "AZURE", "pfc_enable": "3,4"}},
        "QUEUE": {"Ethernet0|3": {"scheduler": "even", "wred_profile": "marks"}},
        "SCHEDULER": {"even": {"type": "DWRR", "weight": "10"}},
        "VLAN": {"Vlan10": {"vlanid": "10", "dhcp_servers": ["10.9.0.1"]}},
        "VLAN_INTERFACE": {"Vlan10": {}, "Vlan10|192.168.0.1/24": {}},
        "VLAN_MEMBER": {"Vlan10|Ethernet8": {"tagging_mode": "untagged"}},
        "WRED_PROFILE": {"marks": {"ecn": "ecn_all", "green_min_threshold": "1", "green_max_threshold": "2"}},
    }  # fmt: skip


def mutations(config):
    """Every entry removed or given a strange field, and every field removed or spoilt."""
    for table, rows in config.items():
        for key, entry in rows.items():
            yield changed(config, table, key)
            yield changed(config, table, key, "strange", "1")
            for field, value in entry.items():
                yield changed(config, table, key, field)
                for spoilt in ([], ["None"]) if isinstance(value, list) else ("None", ""):
                    yield changed(config, table, key, field, spoilt)
