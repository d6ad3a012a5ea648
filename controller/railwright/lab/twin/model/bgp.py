"""The BGP tables."""

from collections.abc import Iterator

from railwright.lab.twin.config import Config, Entry, lookup, metadata, text
from railwright.lab.twin.model import yang
from railwright.lab.twin.model.leaves import either, list_of, number, one_of, sized
from railwright.lab.twin.model.route_policy import ROUTE_MAP
from railwright.lab.twin.model.shapes import Must, Shape, Tables, each, ref
from railwright.lab.twin.release import Release

_ASN = number(1, 2**32 - 1)
_BGP = ref("BGP_GLOBALS")
_IP_OR_VLAN = either(yang.IP, yang.VLAN_NAME)
_ONE_ROUTE_MAP = list_of(ROUTE_MAP, most=1)

_INSTANCE = {
    "router_id": yang.IPV4,
    "rr_cluster_id": yang.TEXT,
    "confed_peers": list_of(_ASN),
    "max_dynamic_neighbors": number(1, 5000),
    "route_map_process_delay": number(0, 600),
    "default_subgroup_pkt_queue_max": number(20, 100),
    "max_med_time": number(5, 86400),
    **each("local_asn confed_id", _ASN),
    **each("keepalive holdtime", yang.UINT16),
    **each("gr_restart_time gr_stale_routes_time", number(1, 3600)),
    **each("max_delay establish_wait", number(0, 3600)),
    **each("read_quanta write_quanta", number(1, 10)),
    **each("coalesce_time default_local_preference max_med_val max_med_admin_val", yang.UINT32),
    **each(
        """
        always_compare_med as_path_mp_as_set compare_confed_as_path default_ipv4_unicast
        default_show_hostname default_shutdown deterministic_med disable_ebgp_connected_rt_check
        external_compare_router_id fast_external_failover gr_preserve_fw_state
        graceful_restart_enable graceful_shutdown ignore_as_path_length load_balance_mp_relax
        log_nbr_state_changes max_med_admin med_confed med_missing_as_worst network_import_check
        rr_allow_out_policy rr_clnt_to_clnt_reflection
        """,
        yang.BOOLEAN,
    ),
}
_INSTANCE_FAMILY = {
    "import_vrf": ref("BGP_GLOBALS", unless=one_of("default")),
    "route_flap_dampen_half_life": number(1, 45),
    "route_flap_dampen_max_suppress": number(1, 255),
    "route_flap_dampen_reuse_threshold": number(1, 20000),
    "route_flap_dampen_suppress_threshold": number(1, 20000),
    **each("max_ebgp_paths max_ibgp_paths", number(1, 256)),
    **each("import_vrf_route_map route_download_filter", ROUTE_MAP),
    **each("ebgp_route_distance ibgp_route_distance local_route_distance", number(1, 255)),
    **each("ibgp_equal_cluster_length route_flap_dampen", yang.BOOLEAN),
    **each("advertise-all-vni advertise-svi-ip", yang.BOOLEAN),
}
_ANY_PEER = {
    "asn": _ASN,
    "name": yang.TEXT,
    "admin_status": yang.UP_OR_DOWN,
    **each("holdtime keepalive", yang.UINT16),
}
# bgpcfgd keys a neighbour by its address, and frrcfgd by its VRF as well.
_BGPCFGD_PEER = {**_ANY_PEER, "local_addr": yang.IP, **each("nhopself rrclient", number(0, 1))}
_FRRCFGD_PEER = {
    **_ANY_PEER,
    "local_asn": _ASN,
    "local_addr": ref("PORT", "PORTCHANNEL", "LOOPBACK_INTERFACE", unless=_IP_OR_VLAN),
    "peer_type": one_of("internal external"),
    "peer_port": yang.UINT16,
    "auth_password": yang.TEXT,
    "ebgp_multihop_ttl": number(1, 255),
    "ttl_security_hops": number(1, 254),
    "conn_retry": number(1, 65535),
    "min_adv_interval": number(0, 600),
    "shutdown_message": sized(1, 127),
    **each(
        """
        bfd bfd_check_ctrl_plane_failure capability_dynamic capability_ext_nexthop
        disable_ebgp_connected_route_check dont_negotiate_capability ebgp_multihop enforce_first_as
        enforce_multihop local_as_no_prepend local_as_replace_as override_capability passive_mode
        solo_peer strict_capability_match
        """,
        yang.BOOLEAN,
    ),
}
_PEER_FAMILY = {
    "admin_status": yang.UP_OR_DOWN,
    "max_prefix_limit": yang.UINT32,
    "max_prefix_warning_threshold": number(1, 100),
    "max_prefix_restart_interval": number(1, 65535),
    "weight": yang.UINT16,
    "allow_as_count": yang.UINT8,
    "send_community": one_of("standard extended both large all none"),
    "tx_add_paths": one_of("tx_all_paths tx_best_path_per_as"),
    "cap_orf": one_of("send receive both"),
    **each("default_rmap unsuppress_map_name", ROUTE_MAP),
    **each("filter_list_in filter_list_out", ref("AS_PATH_SET")),
    **each("prefix_list_in prefix_list_out", ref("PREFIX_SET")),
    **each(
        """
        allow_as_in allow_as_origin as_override max_prefix_warning_only nexthop_self_force nhself
        remove_private_as_all remove_private_as_enabled replace_private_as route_server_client
        rrclient send_default_route soft_reconfiguration_in unchanged_as_path unchanged_med
        unchanged_nexthop
        """,
        yang.BOOLEAN,
    ),
}
_RANGES = {"name": yang.TEXT, "src_address": yang.IP, "ip_range": list_of(yang.PREFIX)}


def tables(release: Release) -> Tables:
    newest = release.version >= "202605"
    confederation = Shape([one_of("CONFED")], {"asn": _ASN, "peers": yang.TEXT})
    family = _INSTANCE_FAMILY | ({"autort": one_of("rfc8365-compatible")} if newest else {})
    route_maps = each("route_map_in route_map_out", _ONE_ROUTE_MAP)
    peer_family = _PEER_FAMILY | (route_maps if release.loads_shared_lists else {})
    peer_family_key = [_BGP, yang.TEXT, yang.TEXT]
    range_keys = [[yang.TEXT], *[[ref("VRF", "VNET"), yang.TEXT]] * newest]
    return {
        "BGP_GLOBALS": Shape([yang.VRF_OR_DEFAULT], _INSTANCE),
        "BGP_GLOBALS_AF_NETWORK": Shape(
            [_BGP, yang.TEXT, yang.PREFIX], {"policy": ROUTE_MAP, "backdoor": yang.BOOLEAN}
        ),
        "BGP_GLOBALS_AF_AGGREGATE_ADDR": Shape(
            [_BGP, yang.TEXT, yang.PREFIX],
            {"policy": ROUTE_MAP, **each("as_set summary_only", yang.BOOLEAN)},
        ),
        "BGP_GLOBALS_LISTEN_PREFIX": Shape(
            [_BGP, yang.PREFIX],
            {"peer_group": yang.TEXT},
            musts=[_names_a_group("peer_group")],
            reads=["BGP_PEER_GROUP"],
        ),
        "BGP_NEIGHBOR": [
            Shape([yang.IP], _BGPCFGD_PEER),
            Shape(
                [_BGP, ref("PORT", "PORTCHANNEL", unless=_IP_OR_VLAN)],
                {**_FRRCFGD_PEER, "peer_group_name": yang.TEXT},
                musts=[_names_a_group("peer_group_name")],
                reads=["BGP_PEER_GROUP"],
            ),
        ],
        "BGP_PEER_GROUP": Shape([_BGP, yang.TEXT], _FRRCFGD_PEER),
        "BGP_INTERNAL_NEIGHBOR": _INTERNAL_PEER,
        "BGP_VOQ_CHASSIS_NEIGHBOR": _INTERNAL_PEER,
        "BGP_MONITORS": Shape(
            [yang.IP], {**_BGPCFGD_PEER, "asn": yang.UINT32, "name": one_of("BGPMonitor")}
        ),
        "BGP_SENTINELS": Shape([yang.TEXT], _RANGES, musts=[_named_as_key]),
        "BGP_BBR": Shape([one_of("all")], {"status": yang.ENABLED_OR_DISABLED}),
        "ROUTE_REDISTRIBUTE": Shape(
            [yang.VRF_OR_DEFAULT, yang.TEXT, yang.TEXT, yang.TEXT],
            {"route_map": _ONE_ROUTE_MAP, "metric": yang.UINT32},
        ),
        "BGP_DEVICE_GLOBAL": [_DEVICE_STATE, *[confederation] * newest],
        "BGP_GLOBALS_AF": Shape([_BGP, yang.TEXT], family, musts=[_suits_family]),
        "BGP_NEIGHBOR_AF": Shape(peer_family_key, peer_family, parent="BGP_NEIGHBOR"),
        "BGP_PEER_GROUP_AF": Shape(peer_family_key, peer_family, parent="BGP_PEER_GROUP"),
        "BGP_PEER_RANGE": [
            Shape(key, {**_RANGES, "peer_asn": _ASN}, musts=[_named_as_key]) for key in range_keys
        ],
    }


def _suits_family(__: Config, key: str, entry: Entry) -> Iterator[str]:
    vrf, _, family = key.partition("|")
    if entry.get("import_vrf") == vrf:
        yield "a VRF cannot import from itself"
    if family != "ipv4_unicast" and any(name.startswith("route_flap_dampen") for name in entry):
        yield "only ipv4_unicast is dampened"


def _names_a_group(field: str) -> Must:
    def must(config: Config, key: str, entry: Entry) -> Iterator[str]:
        group = f"{key.partition('|')[0]}|{entry.get(field)}"
        if field in entry and lookup(config, "BGP_PEER_GROUP", group) is None:
            yield f"{group!r} is not in BGP_PEER_GROUP"

    return must


def _is_internal(config: Config, key: str, peer: Entry) -> Iterator[str]:
    if "asn" in peer and peer["asn"] != metadata(config, "bgp_asn"):
        yield "asn must be the switch's bgp_asn"
    if (":" in key) != (":" in text(peer, "local_addr")):
        yield "local_addr must be of the neighbour's IP version"


def _named_as_key(_: Config, key: str, entry: Entry) -> Iterator[str]:
    if "name" in entry and entry["name"] != key.rpartition("|")[2]:
        yield "name differs from the key's"


_DEVICE_STATE = Shape(
    [one_of("STATE")],
    {
        "idf_isolation_state": one_of("isolated_no_export isolated_withdraw_all unisolated"),
        **each("tsa_enabled wcmp_enabled", yang.BOOLEAN),
    },
)
_INTERNAL_PEER = Shape(
    [yang.IP],
    _BGPCFGD_PEER,
    mandatory=["local_addr"],
    musts=[_is_internal],
    reads=["DEVICE_METADATA"],
)
