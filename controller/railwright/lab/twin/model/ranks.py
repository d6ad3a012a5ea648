"""The order in which 202605's GCU sorts tables and keys, starting with the least referenced.

The GCU counts in the YANG models, not in the data: first the leaves that could refer to a table,
then the table's own conditions, where more conditions rank lower. These are the GCU's own counts,
which miss some leaves.
"""

from railwright.lab.twin.config import EntryId

# Tables that are not listed have no references and no conditions.
_TABLES_BY_REFERENCES_AND_CONDITIONS = {
    (0, 70): "CRM",
    (0, 7): "PFC_WD STP_MST",
    (0, 6): "BGP_GLOBALS_AF",
    (0, 4): "SNMP_USER VLAN_MEMBER WARM_RESTART",
    (0, 3): "BGP_INTERNAL_NEIGHBOR BGP_VOQ_CHASSIS_NEIGHBOR DHCPV4_RELAY",
    (0, 2): """
        ACL_RULE BGP_PEER_RANGE CHASSIS_MODULE DASH_HA_GLOBAL_CONFIG DHCP_SERVER_IPV4_PORT
        HIGH_FREQUENCY_TELEMETRY_GROUP INTERFACE MGMT_INTERFACE SYSLOG_SERVER VLAN_INTERFACE
    """,
    (0, 1): """
        AAA BGP_MONITORS BGP_SENTINELS DEBUG_COUNTER_DROP_REASON DEVICE_METADATA MCLAG_UNIQUE_IP NTP
        PREFIX PREFIX_LIST SFLOW_COLLECTOR SFLOW_SESSION STP SYSLOG_CONFIG TELEMETRY_CLIENT
    """,
    (1, 5): "COPP_GROUP POLICER",
    (1, 2): "BUFFER_POOL MACSEC_PROFILE VLAN_SUB_INTERFACE",
    (1, 1): """
        ACL_TABLE BGP_NEIGHBOR DHCP_SERVER_IPV4_RANGE DPUS MCLAG_DOMAIN MID_PLANE_BRIDGE
        PBH_HASH_FIELD SRV6_MY_LOCATORS
    """,
    (1, 0): """
        ACL_TABLE_TYPE DASH_APPLIANCE DASH_QOS DHCP_SERVER_IPV4 DHCP_SERVER_IPV4_CUSTOMIZED_OPTIONS
        DOT1P_TO_TC_MAP DSCP_TO_TC_MAP FEATURE HIGH_FREQUENCY_TELEMETRY_PROFILE
        MAP_PFC_PRIORITY_TO_QUEUE NAT_POOL NTP_KEY NVGRE_TUNNEL PBH_HASH PBH_TABLE PEER_SWITCH
        PFC_PRIORITY_TO_PRIORITY_GROUP_MAP STP_MST_INST STP_VLAN TC_TO_DSCP_MAP
        TC_TO_PRIORITY_GROUP_MAP TC_TO_QUEUE_MAP VOQ_INBAND_INTERFACE
    """,
    (2, 3): "STP_PORT WRED_PROFILE",
    (2, 2): "MIRROR_SESSION",
    (2, 1): "FG_NHG",
    (2, 0): "COMMUNITY_SET DASH_ROUTING_TYPE EXTENDED_COMMUNITY_SET",
    (3, 5): "SCHEDULER",
    (3, 1): "VLAN",
    (3, 0): "BGP_PEER_GROUP DASH_ACL_GROUP DASH_ENI DASH_VNET VXLAN_TUNNEL",
    (5, 0): "AS_PATH_SET BUFFER_PROFILE MGMT_PORT",
    (8, 1): "LOOPBACK_INTERFACE",
    (8, 0): "VNET",
    (9, 0): "BGP_GLOBALS PREFIX_SET",
    (13, 0): "VRF",
    (14, 0): "ROUTE_MAP_SET",
    (21, 0): "PORTCHANNEL",
    (34, 2): "PORT",
}
_RANKS = {
    table: (references, -conditions)
    for (references, conditions), tables in _TABLES_BY_REFERENCES_AND_CONDITIONS.items()
    for table in tables.split()
}
# By the same counts, these tables rank their longer keys lower. All others rank them higher.
_LONG_KEYS_FIRST = {
    "INTERFACE",
    "LOOPBACK_INTERFACE",
    "PREFIX",
    "VLAN_INTERFACE",
    "VLAN_SUB_INTERFACE",
    "VOQ_INBAND_INTERFACE",
}


def table_rank(table: str) -> tuple[int, int]:
    return _RANKS.get(table, (0, 0))


def key_rank(entry_id: EntryId) -> int:
    table, key = entry_id
    return -key.count("|") if table in _LONG_KEYS_FIRST else key.count("|")
