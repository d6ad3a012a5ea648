"""Fields that the twin knows only by name. It catches a misspelling, but takes any value."""

from railwright.lab.twin.model.shapes import TEXT, Leaf, each


def _named(names: str) -> dict[str, Leaf]:
    return each(names, TEXT)


METADATA = _named("""
    asic_id asic_name bgp_adv_lo_prefix_as_128 bgp_router_id chassis_hostname cloudtype cluster
    create_only_config_db_buffers default_bgp_status default_pfcwd_status deployment_id dhcp_server
    downstream_subrole hostname hwsku location_type mac max_cores mgmt_type nexthop_group
    peer_switch platform rack_mgmt_map region resource_type ring_thread_enabled slice_type
    storage_device sub_role subtype suppress-fib-pending switch_id switch_type synchronous_mode
    syslog_with_osversion timezone type yang_config_validation
""")
METADATA_BEFORE_202605 = _named("orch_dash_zmq_enabled orch_route_zmq_enabled")
METADATA_SINCE_202605 = _named("""
    async_swss_rec dpu_auto_recovery has_sonic_dhcpv4_relay orch_northbond_dash_zmq_enabled
    orch_northbond_route_zmq_enabled orch_southbound_zmq_enabled route_state_async_publish
    syslog_counter use_template_render_for_restore zebra_nexthop
""")
BGP_GLOBALS = _named("""
    always_compare_med as_path_mp_as_set coalesce_time compare_confed_as_path confed_id
    default_ipv4_unicast default_local_preference default_show_hostname default_shutdown
    default_subgroup_pkt_queue_max deterministic_med disable_ebgp_connected_rt_check establish_wait
    external_compare_router_id fast_external_failover gr_preserve_fw_state gr_restart_time
    gr_stale_routes_time graceful_restart_enable holdtime ignore_as_path_length
    keepalive log_nbr_state_changes max_delay max_dynamic_neighbors max_med_admin max_med_admin_val
    max_med_time max_med_val med_confed med_missing_as_worst network_import_check read_quanta
    route_map_process_delay rr_allow_out_policy rr_clnt_to_clnt_reflection rr_cluster_id
    write_quanta
""")
BGP_GLOBALS_AF = _named("""
    advertise-all-vni advertise-svi-ip ebgp_route_distance ibgp_equal_cluster_length
    ibgp_route_distance import_vrf import_vrf_route_map local_route_distance route_download_filter
    route_flap_dampen route_flap_dampen_half_life route_flap_dampen_max_suppress
    route_flap_dampen_reuse_threshold route_flap_dampen_suppress_threshold autort
""")
BGP_NEIGHBOR = _named("""
    auth_password bfd bfd_check_ctrl_plane_failure capability_dynamic conn_retry
    disable_ebgp_connected_route_check dont_negotiate_capability ebgp_multihop ebgp_multihop_ttl
    enforce_first_as enforce_multihop local_as_no_prepend local_as_replace_as local_asn
    min_adv_interval override_capability passive_mode peer_port shutdown_message solo_peer
    strict_capability_match ttl_security_hops peer_group_name
""")
BGP_NEIGHBOR_AF = _named("""
    allow_as_count allow_as_in allow_as_origin as_override cap_orf default_rmap filter_list_in
    filter_list_out max_prefix_limit max_prefix_restart_interval max_prefix_warning_only
    max_prefix_warning_threshold nexthop_self_force nhself prefix_list_in prefix_list_out
    remove_private_as_all remove_private_as_enabled replace_private_as route_server_client rrclient
    send_community send_default_route soft_reconfiguration_in tx_add_paths unchanged_as_path
    unchanged_med unchanged_nexthop unsuppress_map_name weight
""")
FLEX_COUNTER = _named("BULK_CHUNK_SIZE BULK_CHUNK_SIZE_PER_PREFIX FLEX_COUNTER_DELAY_STATUS")
