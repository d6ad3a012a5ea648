"""The simulated switch's validation against SONiC's YANG models."""

import json

import pytest

from railwright.lab.twin import Cause, SetError, TwinSwitch
from railwright.lab.twin.model import Validator
from railwright.lab.twin.release import Release
from tests.lab.twin.leaf import FENCE, leaf
from tests.shared import SHARED, needs_shared
from tests.yang import reference_faults

pytestmark = needs_shared

CONFIGS = sorted((SHARED / "data" / "sonic" / "configs").glob("*.json"))
SHARES_LANES = "sn4700-t1-dynamic-buffers"
both_releases = pytest.mark.parametrize("version", ["202505", "202605"])

ENTRIES = [
    ("SWITCH_TRIMMING", "GLOBAL", {"size": "256", "dscp_value": "48", "queue_index": "6"}),
    ("SWITCH_TRIMMING", "GLOBAL", {"dscp_value": "from-tc", "queue_index": "dynamic"}),
    ("SWITCH_TRIMMING", "GLOBAL", {"dscp_value": "64"}),
    ("SWITCH_TRIMMING", "GLOBAL", {"tc_value": "256"}),
    ("SWITCH_TRIMMING", "global", {"size": "256"}),
    ("BGP_DEVICE_GLOBAL", "STATE", {"tsa_enabled": "true", "idf_isolation_state": "unisolated"}),
    ("BGP_DEVICE_GLOBAL", "STATE", {"wcmp_enabled": "yes"}),
    ("BGP_DEVICE_GLOBAL", "STATE", {"asn": "1"}),
    ("BGP_DEVICE_GLOBAL", "CONFED", {"asn": "1"}),
    ("BGP_DEVICE_GLOBAL", "CONFED", {"tsa_enabled": "true"}),
    ("BGP_GLOBALS", "default", {"local_asn": "1", "graceful_shutdown": "true"}),
    ("BGP_GLOBALS", "default", {"local_asn": "1", "graceful_shutdown": "on"}),
    ("PORTCHANNEL", "PortChannel2", {"admin_status": "up", "lacp_key": "auto", "fallback": "True"}),
    ("PORTCHANNEL", "PortChannel2", {"mtu": "9100"}),
    ("PORTCHANNEL", "PortChannel2", {"admin_status": "up", "min_links": "0"}),
    ("PORTCHANNEL", "bond0", {"admin_status": "up"}),
    ("PORTCHANNEL_INTERFACE", "PortChannel1|10.1.0.0/31", {}),
    ("PORTCHANNEL_INTERFACE", "PortChannel1|10.1.0.0/31", {"scope": "global"}),
    ("PORTCHANNEL_INTERFACE", "PortChannel2", {}),
    ("INTERFACE", "Ethernet8", {"mac_addr": "02:00:00:00:00:01"}),
    ("INTERFACE", "Ethernet8", {"mac_addr": "none"}),
    ("INTERFACE", "Ethernet8|10.1.0.0/31", {}),
    ("LOOPBACK_INTERFACE", "Loopback12345678", {}),
    ("FEATURE", "bgp", {"state": "enabled", "check_up_status": "False"}),
    ("FEATURE", "bgp", {"set_owner": "nobody"}),
    ("DEVICE_NEIGHBOR_METADATA", "t1", {"lo_addr": "10.0.0.1/32", "mgmt_addr_v6": "fc00::1"}),
    ("DEVICE_NEIGHBOR_METADATA", "t1", {"lo_addr": "fc00::1"}),
    ("DEVICE_NEIGHBOR_METADATA", "t1", {"resource_type": "Compute"}),
]


def invalid_places(config, version):
    return {fault.split()[0].removesuffix(":") for fault in reference_faults(config, version)}


def accepts_a_harmless_patch(config, version):
    schedulers = config.get("SCHEDULER", {}) | {"HARMLESS": FENCE}
    try:
        TwinSwitch("s", config, version).apply_patch(
            [{"op": "add", "path": "/SCHEDULER", "value": schedulers}]
        )
    except SetError as error:
        if error.cause != Cause.INVALID:
            raise
        return False
    return True


@both_releases
@pytest.mark.parametrize("file", CONFIGS, ids=lambda file: file.stem)
def test_a_real_configuration_blocks_patches_exactly_when_the_models_refuse_it(file, version):
    config = json.loads(file.read_text())
    places = invalid_places(config, version)
    if file.stem == SHARES_LANES:
        # The GCU checks this itself, beyond the models.
        assert not accepts_a_harmless_patch(config, version)
        for lane, port in enumerate(config["PORT"].values()):
            port["lanes"] = str(lane)
    assert accepts_a_harmless_patch(config, version) == (not places)
    validator = Validator(Release(version))
    for table, _, key in (place.partition("|") for place in places if "|" in place):
        assert validator.entry_error(config, (table, key), config[table][key])


@both_releases
def test_single_entries_are_judged_as_the_models_judge_them(version):
    base = leaf() | {"PORTCHANNEL": {"PortChannel1": {"admin_status": "up"}}}
    configs = [base | {table: base.get(table, {}) | {key: entry}} for table, key, entry in ENTRIES]
    by_models = [
        case
        for case, config in zip(ENTRIES, configs, strict=True)
        if not reference_faults(config, version)
    ]
    by_twin = [
        case
        for case, config in zip(ENTRIES, configs, strict=True)
        if accepts_a_harmless_patch(config, version)
    ]
    assert by_twin == by_models != []
