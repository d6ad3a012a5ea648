"""The tables that describe the switch itself: identity, services, counters, hashing and so on."""

from collections.abc import Collection, Iterator

from railwright.lab.twin.config import Config, Entry
from railwright.lab.twin.model import yang
from railwright.lab.twin.model.leaves import either, list_of, number, one_of, pattern, sized
from railwright.lab.twin.model.shapes import Leaf, Shape, Tables, each
from railwright.lab.twin.release import Release

_SWITCH_TYPES = "chassis-packet fabric npu voq dpu"
_SUBTYPES = "DualToR SmartSwitch Supervisor UpstreamLC DownstreamLC"
_ROLES = """
    ASIC BackEndLeafRouter BackEndToRRouter BmcMgmtToRRouter ChassisBackendRouter EPMS
    FabricSpineRouter LeafRouter LowerMgmtAggregator MgmtAccessRouter MgmtLeafRouter MgmtSpineRouter
    MgmtToRRouter MgmtTsToR SmartSwitchDPU SonicHost SpineChassisFrontendRouter SpineRouter
    ToRRouter UpperMgmtAggregator UpperSpineRouter not-provisioned
"""
_ROLES_SINCE_202605 = """
    BackEndSpineRouter ConsoleServer CoreTs FabricRegionalHub FilterLeaf LeafTs LowerRegionalHub
    LowerSpineRouter MiniTs MseeRouter NetworkBmc SpineTs TerminalServer UpperRegionalHub
"""
_METADATA = {
    "mac": yang.MAC,
    "asic_id": sized(1, 16),
    "switch_id": yang.UINT16,
    "max_cores": yang.UINT8,
    "rack_mgmt_map": sized(0, 128),
    "bgp_router_id": yang.IPV4,
    "default_bgp_status": yang.UP_OR_DOWN,
    "t2_group_asns": list_of(yang.UINT32),
    "buffer_model": one_of("dynamic traditional"),
    "docker_routing_config_mode": one_of("separated unified split split-unified"),
    **each("bgp_asn deployment_id", yang.UINT32),
    **each("hwsku platform timezone", sized(1, 255)),
    **each("hostname peer_switch chassis_hostname", yang.HOSTNAME),
    **each("anchor_route_source supporting_bulk_counter_groups", list_of(yang.TEXT)),
    **each("default_pfcwd_status synchronous_mode yang_config_validation", yang.ENABLE_OR_DISABLE),
    **each("dhcp_server nexthop_group suppress-fib-pending", yang.ENABLED_OR_DISABLED),
    **each("asic_name cloudtype cluster downstream_subrole location_type mgmt_type", yang.TEXT),
    **each("region resource_type slice_type sub_role", yang.TEXT),
    **each("bgp_adv_lo_prefix_as_128 create_only_config_db_buffers storage_device", yang.BOOLEAN),
    **each("frr_mgmt_framework_config ring_thread_enabled syslog_with_osversion", yang.BOOLEAN),
}
_METADATA_BEFORE_202605 = {
    "type": one_of(_ROLES),
    "subtype": one_of(f"{_SUBTYPES} LowerSpineRouter"),
    "switch_type": one_of(_SWITCH_TYPES),
    **each("orch_dash_zmq_enabled orch_route_zmq_enabled", yang.BOOLEAN),
}
_METADATA_SINCE_202605 = {
    "type": one_of(_ROLES + _ROLES_SINCE_202605),
    "subtype": one_of(_SUBTYPES),
    "switch_type": one_of(f"{_SWITCH_TYPES} dummy-sup"),
    "has_sonic_dhcpv4_relay": yang.BOOLEAN_IN_EITHER_CASE,
    "dpu_auto_recovery": yang.ENABLE_OR_DISABLE,
    **each("async_swss_rec route_state_async_publish zebra_nexthop", yang.ENABLED_OR_DISABLED),
    **each("orch_northbond_dash_zmq_enabled orch_northbond_route_zmq_enabled", yang.BOOLEAN),
    **each(
        "orch_southbound_zmq_enabled syslog_counter use_template_render_for_restore", yang.BOOLEAN
    ),
}
_BMC = Shape(
    [one_of("bmc")],
    {"bmc_if_name": sized(1, 64), **each("bmc_if_addr bmc_addr bmc_net_mask", yang.IPV4)},
)
_HASH_FIELD = pattern(
    "IN_PORT|VLAN_ID|IPV6_FLOW_LABEL"
    "|(INNER_)?((SRC|DST)_(MAC|IP)|L4_(SRC|DST)_PORT|ETHERTYPE|IP_PROTOCOL)"
)
_HASH_ALGORITHM = one_of("CRC XOR RANDOM CRC_32LO CRC_32HI CRC_CCITT CRC_XOR")
_COUNTED = {
    "FLEX_COUNTER_STATUS": yang.ENABLE_OR_DISABLE,
    "FLEX_COUNTER_DELAY_STATUS": yang.BOOLEAN_IN_EITHER_CASE,
}
_POLLED = {**_COUNTED, "POLL_INTERVAL": number(100, 2**32 - 1)}
_CHUNKED = {
    **_POLLED,
    "BULK_CHUNK_SIZE": number(1, 2**32 - 1),
    "BULK_CHUNK_SIZE_PER_PREFIX": yang.TEXT,
}
_POLLED_GROUPS = """
    ACL BUFFER_POOL_WATERMARK ENI FLOW_CNT_ROUTE FLOW_CNT_TRAP PORT_PHY_ATTR RIF SRV6 TUNNEL
    WRED_ECN_PORT WRED_ECN_QUEUE
"""
_CHUNKED_GROUPS = "PG_DROP PG_WATERMARK PORT PORT_BUFFER_DROP QUEUE QUEUE_WATERMARK"
_FILE = "(/[-a-zA-Z0-9_]+)+."
_CERTIFICATES = Shape(
    [one_of("certs")],
    {**each("ca_crt server_crt", pattern(f"{_FILE}cer")), "server_key": pattern(f"{_FILE}key")},
)


def switch_hash(extras: Collection[str] = ()) -> Shape:
    """Returns SWITCH_HASH's shape. Upper-case `extras` are packet fields, and others are lists."""
    packet_fields = {name for name in extras if name.isupper()}
    hashed = list_of(Leaf(lambda word: word in packet_fields or _HASH_FIELD.accepts(word)))
    return Shape(
        [one_of("GLOBAL")],
        dict.fromkeys({"ecmp_hash", "lag_hash", *extras} - packet_fields, hashed)
        | each("ecmp_hash_algorithm lag_hash_algorithm", _HASH_ALGORITHM),
    )


def tables(release: Release) -> Tables:
    newest = release.version >= "202605"
    metadata = Shape(
        [one_of("localhost")],
        _METADATA | (_METADATA_SINCE_202605 if newest else _METADATA_BEFORE_202605),
        musts=[_suppression_is_synchronous],
    )
    server = Shape(
        [one_of("gnmi")],
        {
            "port": yang.UINT16,
            "log_level": number(0, 100),
            "crl_expire_duration": yang.UINT32,
            "user_auth": one_of("password jwt cert" + " none" * newest),
            **each("client_auth save_on_set enable_crl", yang.BOOLEAN),
        },
    )
    return {
        "DEVICE_METADATA": [metadata, *[_BMC] * newest],
        "FEATURE": Shape(
            [sized(1, 32)],
            {
                "set_owner": one_of("kube local"),
                **each("state auto_restart delayed high_mem_alert", yang.TEXT),
                **each("has_global_scope has_per_asic_scope has_per_dpu_scope", yang.TEXT),
                **each("check_up_status support_syslog_rate_limit", yang.BOOLEAN_IN_EITHER_CASE),
            },
        ),
        "SYSTEM_DEFAULTS": Shape([sized(1, 32)], {"status": yang.ENABLED_OR_DISABLED}),
        "GNMI": [_CERTIFICATES, server],
        "TELEMETRY": [_CERTIFICATES, server],
        "GNMI_CLIENT_CERT": Shape(
            [yang.TEXT], {"role": list_of(yang.TEXT, is_never_empty=True)}, mandatory=["role"]
        ),
        "SWITCH_TRIMMING": Shape(
            [one_of("GLOBAL")],
            {
                "size": yang.UINT32,
                "dscp_value": either(number(0, 63), one_of("from-tc")),
                "tc_value": yang.UINT8,
                "queue_index": either(yang.UINT8, one_of("dynamic")),
            },
        ),
        "SWITCH_HASH": switch_hash(),
        "FLEX_COUNTER_TABLE": [
            Shape([one_of("DEBUG_COUNTER PFCWD PORT_RATES RIF_RATES")], _COUNTED),
            Shape([one_of(_POLLED_GROUPS + "DASH_METER HA_SET SWITCH" * newest)], _POLLED),
            Shape([one_of(_CHUNKED_GROUPS)], _CHUNKED),
        ],
    }


def _suppression_is_synchronous(_: Config, __: str, entry: Entry) -> Iterator[str]:
    if (entry.get("suppress-fib-pending"), entry.get("synchronous_mode")) == ("enabled", "disable"):
        yield "suppress-fib-pending needs synchronous_mode"
