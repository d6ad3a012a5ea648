"""Classifies each CONFIG_DB table as modelled, harmless, or unmodelled, which fails the proof.

A test checks that the lists cover SONiC's YANG models.
"""

from collections.abc import Mapping
from typing import NamedTuple


class Fields(NamedTuple):
    """The known fields of a modelled table. Any other field is reported as unknown."""

    understood: Mapping[str, frozenset[str]]
    """Fields that a check reads or that cannot affect forwarding, with any required values."""
    unmodelled: frozenset[str]


def _fields(understood: str = "", unmodelled: str = "") -> Fields:
    """Parses words of the form `field` or `field=value/value`. An empty entry has `NULL`."""
    words = (word.partition("=") for word in ("NULL", *understood.split()))
    known = {field: frozenset(filter(None, values.split("/"))) for field, _, values in words}
    return Fields(known, frozenset(unmodelled.split()))


def _by_reason(reasons: Mapping[str, str]) -> dict[str, str]:
    return {table: reason for reason, tables in reasons.items() for table in tables.split()}


def _numbers(count: int) -> Fields:
    return _fields(" ".join(map(str, range(count))))


_INTERFACE = """family ipv6_use_link_local_only loopback_action mac_addr mpls=disable nat_zone
    scope=global vrf_name"""
_PEER = "admin_status asn holdtime keepalive local_addr name nhopself rrclient"
_SESSION = f"""{_PEER} auth_password bfd bfd_check_ctrl_plane_failure capability_dynamic
    capability_ext_nexthop conn_retry disable_ebgp_connected_route_check dont_negotiate_capability
    ebgp_multihop ebgp_multihop_ttl enforce_first_as enforce_multihop local_as_no_prepend
    local_as_replace_as local_asn min_adv_interval override_capability passive_mode peer_port
    peer_type shutdown_message solo_peer strict_capability_match ttl_security_hops"""
_FAMILY = """admin_status allow_as_count allow_as_in allow_as_origin as_override cap_orf
    default_rmap filter_list_in filter_list_out max_prefix_limit max_prefix_restart_interval
    max_prefix_warning_only max_prefix_warning_threshold nexthop_self_force nhself prefix_list_in
    prefix_list_out remove_private_as_all remove_private_as_enabled replace_private_as route_map_in
    route_map_out route_server_client rrclient send_community send_default_route
    soft_reconfiguration_in tx_add_paths unchanged_as_path unchanged_med unchanged_nexthop
    unsuppress_map_name weight"""
_ROUTER = """always_compare_med as_path_mp_as_set coalesce_time compare_confed_as_path confed_id
    confed_peers default_ipv4_unicast default_local_preference default_show_hostname
    default_shutdown=false default_subgroup_pkt_queue_max deterministic_med
    disable_ebgp_connected_rt_check establish_wait external_compare_router_id fast_external_failover
    gr_preserve_fw_state gr_restart_time gr_stale_routes_time graceful_restart_enable
    graceful_shutdown holdtime ignore_as_path_length keepalive load_balance_mp_relax local_asn
    log_nbr_state_changes max_delay max_dynamic_neighbors max_med_admin max_med_admin_val
    max_med_time max_med_val med_confed med_missing_as_worst network_import_check read_quanta
    route_map_process_delay router_id rr_allow_out_policy rr_clnt_to_clnt_reflection rr_cluster_id
    write_quanta"""
_ROUTER_FAMILY = """advertise-all-vni advertise-svi-ip autort ebgp_route_distance import_vrf
    ibgp_equal_cluster_length ibgp_route_distance import_vrf_route_map local_route_distance
    max_ebgp_paths max_ibgp_paths route_download_filter route_flap_dampen
    route_flap_dampen_half_life route_flap_dampen_max_suppress route_flap_dampen_reuse_threshold
    route_flap_dampen_suppress_threshold"""
_ROUTE_MAP = """call_route_map match_as_path match_community match_ext_community match_interface
    match_ipv6_prefix_set match_local_pref match_med match_neighbor match_next_hop_set match_origin
    match_prefix_set match_protocol match_src_vrf match_tag route_operation set_asn set_asn_list
    set_community_inline set_community_ref set_ext_community_inline set_ext_community_ref
    set_ipv6_next_hop_prefer_global set_local_pref set_med set_metric set_metric_action set_origin
    set_repeat_asn set_tag"""
_METADATA = """anchor_route_source asic_id asic_name async_swss_rec bgp_adv_lo_prefix_as_128
    bgp_asn bgp_router_id bmc_addr bmc_if_addr bmc_if_name bmc_net_mask buffer_model
    chassis_hostname cloudtype cluster create_only_config_db_buffers default_bgp_status
    default_pfcwd_status deployment_id dhcp_server docker_routing_config_mode downstream_subrole
    dpu_auto_recovery frr_mgmt_framework_config has_sonic_dhcpv4_relay hostname hwsku location_type
    mac max_cores mgmt_type nexthop_group orch_dash_zmq_enabled orch_northbond_dash_zmq_enabled
    orch_northbond_route_zmq_enabled orch_route_zmq_enabled orch_southbound_zmq_enabled platform
    rack_mgmt_map region resource_type ring_thread_enabled route_state_async_publish slice_type
    storage_device sub_role subtype supporting_bulk_counter_groups suppress-fib-pending switch_id
    switch_type=npu/voq/fabric/chassis-packet/dummy-sup synchronous_mode syslog_counter
    syslog_with_osversion t2_group_asns timezone type use_template_render_for_restore
    yang_config_validation zebra_nexthop"""
_PORT = """admin_status adv_interface_types adv_speeds alias asic_port_name autoneg core_id
    core_port_id description dhcp_rate_limit dom_polling fast_linkup fec index interface_type lanes
    laser_freq link_training macsec mode mtu mux_cable=false num_voq pfc_asym role speed subport
    tpid=0x8100 tx_power"""
_WRED = " ".join(
    f"wred_{c}_enable {c}_min_threshold {c}_max_threshold {c}_drop_probability"
    for c in ("green", "yellow", "red")
)
_SERVER = """ca_crt client_auth crl_expire_duration enable_crl log_level port save_on_set
    server_crt server_key user_auth"""
_RULE = """AETH_SYNDROME BTH_OPCODE DEI DSCP DST_IP DST_IPV6 DST_MAC ETHER_TYPE ICMPV6_CODE
    ICMPV6_TYPE ICMP_CODE ICMP_TYPE INNER_DST_MAC INNER_ETHER_TYPE INNER_IP_PROTOCOL
    INNER_L4_DST_PORT INNER_L4_SRC_PORT INNER_SRC_IP INNER_SRC_IPV6 INNER_SRC_MAC IN_PORTS
    IP_PROTOCOL IP_TYPE L4_DST_PORT L4_DST_PORT_RANGE L4_SRC_PORT L4_SRC_PORT_RANGE META_DATA
    MIRROR_ACTION MIRROR_EGRESS_ACTION MIRROR_INGRESS_ACTION NEXT_HEADER OUT_PORT OUT_PORTS
    PACKET_ACTION PCP PRIORITY REDIRECT_ACTION SRC_IP SRC_IPV6 SRC_MAC TC TCP_FLAGS TUNNEL_TERM
    TUNNEL_VNI VLAN_ID"""

MODELLED: dict[str, Fields | None] = {
    # Who may send what: acl.py and logins.py.
    "ACL_RULE": _fields(_RULE, "INNER_SRC_MAC_REWRITE_ACTION"),
    "ACL_TABLE": _fields("policy_desc ports services stage type"),
    "ACL_TABLE_TYPE": _fields("ACTIONS BIND_POINTS MATCHES"),
    "COPP_GROUP": _fields(
        """cbs cir color green_action=forward meter_type mode pbs pir queue red_action
        trap_action=trap/copy trap_priority yellow_action"""
    ),
    "GNMI": _fields(_SERVER),
    "TELEMETRY": _fields(_SERVER),
    "RESTAPI": _fields(f"{_SERVER} allow_insecure client_crt_cname"),
    "SSH_SERVER": _fields(
        """authentication_retries ciphers inactivity_timeout kex_algorithms login_timeout macs
        max_sessions password_authentication permit_root_login ports"""
    ),
    "FEATURE": None,
    # Where packets come in, and where addresses are: interfaces.py and link_ends.py.
    "DEVICE_METADATA": _fields(_METADATA, "peer_switch"),
    "INTERFACE": _fields(_INTERFACE, "vnet_name"),
    "LOOPBACK_INTERFACE": _fields("admin_status family nat_zone scope vrf_name"),
    "MACSEC_PROFILE": _fields(
        """cipher_suite enable_replay_protect fallback_cak fallback_ckn policy primary_cak
        primary_ckn priority rekey_period replay_window send_sci"""
    ),
    "MGMT_INTERFACE": _fields("forced_mgmt_routes gwaddr"),
    "PORT": _fields(_PORT),
    "PORTCHANNEL": _fields(
        """admin_status description fallback fast_rate lacp_key members min_links mode mtu
        tpid=0x8100"""
    ),
    "PORTCHANNEL_INTERFACE": _fields(_INTERFACE, "vnet_name"),
    "PORTCHANNEL_MEMBER": _fields(),
    "VLAN": _fields("admin_status alias description dhcp_servers dhcpv6_servers mac mtu vlanid"),
    "VLAN_INTERFACE": _fields(f"{_INTERFACE} grat_arp proxy_arp secondary", "vnet_name"),
    "VLAN_MEMBER": _fields("tagging_mode"),
    "VLAN_SUB_INTERFACE": _fields("admin_status loopback_action vlan vrf_name", "vnet_name"),
    "VOQ_INBAND_INTERFACE": _fields("inband_type"),
    # What carries a VRF to other switches: evpn.py and vrf_links.py.
    "VRF": _fields("fallback=false vni"),
    "VXLAN_EVPN_NVO": _fields("source_vtep"),
    "VXLAN_TUNNEL": _fields("src_ip ttl_mode", "dst_ip"),
    "VXLAN_TUNNEL_MAP": _fields("vlan vni"),
    # Where addresses lead: static_routes.py, vrf_routes.py, peers.py and route_policy.py.
    "BGP_AGGREGATE_ADDRESS": _fields(
        """aggregate-address-prefix-list as-set bbr-required contributing-address-prefix-list
        summary-only"""
    ),
    "BGP_BBR": _fields("status"),
    "BGP_DEVICE_GLOBAL": _fields(
        "asn idf_isolation_state=unisolated peers tsa_enabled wcmp_enabled"
    ),
    "BGP_GLOBALS": _fields(_ROUTER),
    "BGP_GLOBALS_AF": _fields(_ROUTER_FAMILY),
    "BGP_GLOBALS_AF_AGGREGATE_ADDR": _fields("as_set policy summary_only"),
    "BGP_GLOBALS_AF_NETWORK": _fields("backdoor policy"),
    "BGP_GLOBALS_LISTEN_PREFIX": _fields("peer_group"),
    "BGP_INTERNAL_NEIGHBOR": _fields(_PEER),
    "BGP_MONITORS": _fields(_PEER),
    "BGP_NEIGHBOR": _fields(f"{_SESSION} peer_group_name"),
    "BGP_NEIGHBOR_AF": _fields(_FAMILY),
    "BGP_PEER_GROUP": _fields(_SESSION),
    "BGP_PEER_GROUP_AF": _fields(_FAMILY),
    "BGP_PEER_RANGE": _fields("ip_range name peer_asn src_address"),
    "BGP_SENTINELS": _fields("ip_range name src_address"),
    "BGP_VOQ_CHASSIS_NEIGHBOR": _fields(_PEER),
    "NEIGH": _fields("family neigh"),
    "ROUTE_MAP": _fields(_ROUTE_MAP, "set_next_hop set_ipv6_next_hop_global"),
    "ROUTE_REDISTRIBUTE": _fields("metric route_map"),
    "STATIC_ROUTE": _fields("advertise bfd blackhole distance ifname nexthop nexthop-vrf"),
    # Copies of packets: copies.py.
    "MIRROR_SESSION": _fields(
        """direction dscp dst_ip dst_port gre_type policer queue sample_rate src_ip src_port
        truncate_size ttl type"""
    ),
    "SFLOW_COLLECTOR": _fields("collector_ip collector_port collector_vrf"),
    # Features that would affect forwarding, and must be disabled.
    "NAT_GLOBAL": _fields("admin_mode=disabled nat_tcp_timeout nat_timeout nat_udp_timeout"),
    "SUBNET_DECAP": _fields("src_ip src_ip_v6 status=disable"),
    # Lossless QoS: treatment.py and the lossless package.
    "BUFFER_PG": _fields("profile"),
    "BUFFER_POOL": _fields("mode percentage size type xoff"),
    "BUFFER_PORT_EGRESS_PROFILE_LIST": _fields("profile_list"),
    "BUFFER_PORT_INGRESS_PROFILE_LIST": _fields("profile_list"),
    "BUFFER_PROFILE": _fields(
        "dynamic_th headroom_type packet_discard_action pool size static_th xoff xon xon_offset"
    ),
    "BUFFER_QUEUE": _fields("profile"),
    "CABLE_LENGTH": None,
    "DEFAULT_LOSSLESS_BUFFER_PARAMETER": _fields("default_dynamic_th over_subscribe_ratio"),
    "DOT1P_TO_TC_MAP": _numbers(8),
    "DSCP_TO_TC_MAP": _numbers(64),
    "FLEX_COUNTER_TABLE": None,
    "LOSSLESS_TRAFFIC_PATTERN": _fields("mtu small_packet_percentage"),
    "MAP_PFC_PRIORITY_TO_QUEUE": _numbers(8),
    "PFC_PRIORITY_TO_PRIORITY_GROUP_MAP": _numbers(8),
    "PFC_WD": _fields("POLL_INTERVAL action detection_time pfc_stat_history restoration_time"),
    "PORT_QOS_MAP": _fields(
        """dot1p_to_tc_map dscp_to_tc_map pfc_enable pfc_to_pg_map pfc_to_queue_map pfcwd_sw_enable
        scheduler tc_to_dscp_map tc_to_pg_map tc_to_queue_map"""
    ),
    "QUEUE": _fields("scheduler wred_profile"),
    # qosorch refuses a scheduler with a priority, and its queues then get no WRED profile either.
    "SCHEDULER": _fields("cbs cir meter_type pbs pir type weight", "priority"),
    "SYSTEM_PORT": _fields("core_index core_port_index num_voq speed switch_id system_port_id"),
    "TC_TO_DSCP_MAP": _numbers(16),
    "TC_TO_PRIORITY_GROUP_MAP": _numbers(16),
    "TC_TO_QUEUE_MAP": _numbers(16),
    "WRED_PROFILE": _fields(f"ecn {_WRED}"),
}
"""None marks a table whose field names are not checked, since no unread field could matter."""

HARMLESS = _by_reason(
    {
        "manages the switch itself": """AAA BANNER_MESSAGE BREAKOUT_CFG CHASSIS_MODULE CONSOLE_PORT
            CONSOLE_SWITCH DNS_NAMESERVER DNS_OPTIONS FABRIC_MONITOR FABRIC_PORT FIPS
            GNMI_CLIENT_CERT GRPCCLIENT KDUMP KUBERNETES_MASTER LDAP LDAP_SERVER
            LEAK_CONTROL_POLICY LEAK_PROFILE MGMT_PORT MGMT_VRF_CONFIG NTP NTP_KEY NTP_SERVER
            PASSW_HARDENING RADIUS RADIUS_SERVER SERIAL_CONSOLE SWITCH_FAST_LINKUP SYSTEM_DEFAULTS
            TACPLUS TACPLUS_SERVER VERSIONS WARM_RESTART ZTP""",
        "counts, logs or reports, and carries no host's packet": """ALARM ALARM_STATS ASIC_SENSORS
            AUTO_TECHSUPPORT AUTO_TECHSUPPORT_FEATURE BMP CRM DEBUG_COUNTER
            DEBUG_COUNTER_DROP_REASON DEBUG_DROP_MONITOR DEVICE_NEIGHBOR DEVICE_NEIGHBOR_METADATA
            EVENT EVENT_STATS FLOW_COUNTER_ROUTE_PATTERN HEARTBEAT HIGH_FREQUENCY_TELEMETRY_GROUP
            HIGH_FREQUENCY_TELEMETRY_PROFILE LLDP LLDP_PORT LOGGER MEMORY_STATISTICS SNMP
            SNMP_AGENT_ADDRESS_CONFIG SNMP_COMMUNITY SNMP_USER STORMOND_CONFIG
            SUPPRESS_ASIC_SDK_HEALTH_EVENT SYSLOG_CONFIG SYSLOG_CONFIG_FEATURE SYSLOG_SERVER
            TELEMETRY_CLIENT XCVRD_LOG""",
        "picks among paths that routing has made equal": """ARS_INTERFACE ARS_NEXTHOP ARS_OBJECT
            ARS_PROFILE PBH_HASH PBH_HASH_FIELD PBH_RULE PBH_TABLE SWITCH_HASH""",
        "acts only within a VLAN, whose hosts have one owner": """DHCPV4_RELAY DHCP_RELAY
            DHCP_SERVER DHCP_SERVER_IPV4 DHCP_SERVER_IPV4_CUSTOMIZED_OPTIONS DHCP_SERVER_IPV4_PORT
            DHCP_SERVER_IPV4_RANGE MAC_MOVE_GUARD STP STP_MST STP_MST_INST STP_MST_PORT STP_PORT
            STP_VLAN STP_VLAN_PORT""",
        "acts only through another table, where it is checked": """AS_PATH_SET COMMUNITY_SET
            COPP_TRAP DSCP_TO_FC_MAP EXP_TO_FC_MAP EXTENDED_COMMUNITY_SET MPLS_TC_TO_TC_MAP
            MUX_LINKMGR POLICER PREFIX PREFIX_SET ROUTE_MAP_SET SFLOW SFLOW_SESSION
            SWITCH_TRIMMING""",
        "limits only flooded traffic": "PORT_STORM_CONTROL",
    }
)

UNMODELLED = _by_reason(
    {
        "tunnels packets, which then bypass the ACL rules": """NVGRE_TUNNEL NVGRE_TUNNEL_MAP
            SRV6_MY_LOCATORS SRV6_MY_SIDS TUNNEL VNET VNET_ROUTE VNET_ROUTE_TUNNEL""",
        "rewrites addresses that the rules have passed": """NAT_BINDINGS NAT_POOL STATIC_NAPT
            STATIC_NAT""",
        "lets two switches serve one host": """MCLAG_DOMAIN MCLAG_INTERFACE MCLAG_UNIQUE_IP
            MUX_CABLE PEER_SWITCH""",
        "gives a prefix next hops of its own": "FG_NHG FG_NHG_MEMBER FG_NHG_PREFIX",
        "filters or makes routes by the image's templates": "BGP_ALLOWED_PREFIXES PREFIX_LIST",
        "hands packets to a DPU": """DASH_ACL_GROUP DASH_ACL_IN DASH_ACL_OUT DASH_ACL_RULE
            DASH_APPLIANCE DASH_ENI DASH_HA_GLOBAL_CONFIG DASH_QOS DASH_ROUTE_TABLE
            DASH_ROUTING_TYPE DASH_VNET DASH_VNET_MAPPING_TABLE DPU DPUS MID_PLANE_BRIDGE
            REMOTE_DPU VDPU""",
    }
)
