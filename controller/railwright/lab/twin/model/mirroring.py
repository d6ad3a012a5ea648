"""The tables that copy or sample packets: mirror sessions, their policers, and sFlow."""

from collections.abc import Iterator

from railwright.lab.twin.config import Config, Entry, integer, lookup, text
from railwright.lab.twin.model import yang
from railwright.lab.twin.model.leaves import either, number, one_of, pattern, sized
from railwright.lab.twin.model.shapes import Shape, Tables, at_most, each, ref
from railwright.lab.twin.release import Release

_ERSPAN_ONLY = ("src_ip", "dst_ip", "gre_type", "dscp", "ttl", "sample_rate", "truncate_size")
_SAMPLING = {"admin_state": yang.UP_OR_DOWN, "sample_direction": one_of("rx tx both")}
_PACKET_ACTION = one_of("drop forward copy copy_cancel trap log deny transit")
_POLICER = {
    "meter_type": one_of("packets bytes"),
    "mode": one_of("sr_tcm tr_tcm storm"),
    "color": one_of("aware blind"),
    **each("cir cbs pir pbs", yang.UINT64),
    **each("green_packet_action yellow_packet_action red_packet_action", _PACKET_ACTION),
}


def tables(release: Release) -> Tables:
    session = {
        "type": one_of("ERSPAN SPAN"),
        "gre_type": pattern("0[xX][0-9a-fA-F]{0,4}|[1-5]?[0-9]{1,4}"),
        "dscp": number(0, 63),
        "dst_port": ref("PORT", unless=one_of("CPU")),
        "src_port": sized(1, 2048),
        "direction": one_of("RX TX BOTH"),
        "policer": ref("POLICER"),
        **each("src_ip dst_ip", yang.IP),
        **each("ttl queue", yang.UINT8),
    }
    newest = release.version >= "202605"
    if newest:
        session |= {"sample_rate": number(2, 2**32 - 1), "truncate_size": number(64, 9216)}
    # Before 202605, cbs has a default that fails its own condition.
    mandatory = ["meter_type", "mode", *["cbs"] * (not newest)]
    return {
        "SFLOW": Shape(
            [one_of("global")],
            {
                "polling_interval": either(number(0, 0), number(5, 300)),
                "agent_id": ref("PORT", "PORTCHANNEL", "MGMT_PORT", unless=yang.VLAN_NAME),
                **_SAMPLING,
            },
        ),
        "SFLOW_COLLECTOR": Shape(
            [sized(1, 64)],
            {
                "collector_ip": yang.IP,
                "collector_port": yang.UINT16,
                "collector_vrf": one_of("mgmt default"),
            },
            mandatory=["collector_ip"],
            musts=[at_most(2, "SFLOW_COLLECTOR"), _management_vrf_exists],
            reads=["MGMT_VRF_CONFIG"],
        ),
        "SFLOW_SESSION": Shape(
            [ref("PORT", unless=one_of("all"))],
            {"sample_rate": number(256, 2**23), **_SAMPLING},
            musts=[_rate_is_a_ports],
        ),
        "MIRROR_SESSION": Shape([yang.NAME], session, musts=[_suits_session_type]),
        "POLICER": Shape([yang.TEXT], _POLICER, mandatory, musts=[_suits_policer_mode]),
    }


def _suits_session_type(_: Config, __: str, session: Entry) -> Iterator[str]:
    kind = session.get("type", "ERSPAN")
    for field in ("dst_port",) if kind == "ERSPAN" else _ERSPAN_ONLY:
        if field in session:
            yield f"{kind} has no {field}"
    if (":" in text(session, "src_ip")) != (":" in text(session, "dst_ip")):
        yield "both addresses must be of one IP version"


def _suits_policer_mode(_: Config, __: str, policer: Entry) -> Iterator[str]:
    barred = {"sr_tcm": ["pir"], "storm": ["pir", "pbs", "yellow_packet_action"]}
    for field in barred.get(text(policer, "mode"), ()):
        if field in policer:
            yield f"mode {policer['mode']} has no {field}"
    for field in ("cbs", "pir"):
        if field in policer and not 0 < integer(policer, "cir", 0) <= integer(policer, field, 0):
            yield f"{field} needs a cir that is no greater"
    if "pbs" in policer and integer(policer, "pbs", 0) < integer(policer, "cbs", 0):
        yield "pbs must be at least cbs"


def _management_vrf_exists(config: Config, _: str, collector: Entry) -> Iterator[str]:
    enabled = text(lookup(config, "MGMT_VRF_CONFIG", "vrf_global"), "mgmtVrfEnabled")
    if collector.get("collector_vrf") == "mgmt" and enabled != "true":
        yield "the management VRF is not enabled"


def _rate_is_a_ports(_: Config, key: str, session: Entry) -> Iterator[str]:
    if key == "all" and "sample_rate" in session:
        yield "only a port has a sample_rate"
