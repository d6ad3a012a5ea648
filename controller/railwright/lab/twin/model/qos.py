"""The QoS, buffer and watchdog tables."""

from collections.abc import Iterator, Sequence

from railwright.lab.twin.config import Config, Entry, lookup, metadata, text
from railwright.lab.twin.model import yang
from railwright.lab.twin.model.leaves import list_of, number, one_of, pattern, sized
from railwright.lab.twin.model.shapes import Leaf, Shape, Tables, each, ref
from railwright.lab.twin.release import Release

_COLOURS = ("green", "yellow", "red")
_DSCP = pattern("6[0-3]|[1-5]?[0-9]|")
_CLASS = number(0, 15)
_PRIORITY = pattern("[0-7]?")
_QUEUE_RANGE = pattern("(1[0-5]|[0-9])(-(1[0-5]|[0-9]))?")
_QUEUE_PROFILES = {"scheduler": ref("SCHEDULER"), "wred_profile": ref("WRED_PROFILE")}
_TIMERS = ("detection_time", "restoration_time")


def tables(release: Release) -> Tables:
    profile = ref("BUFFER_PROFILE")
    # 202505 validates defaults too, and `profile` defaults to a name that no profile has.
    needs_profile = [] if release.version >= "202605" else ["profile"]
    profile_list = Shape([yang.PORT], {"profile_list": list_of(profile, may_be_joined=True)})
    return {
        "DSCP_TO_TC_MAP": Shape([yang.NAME], pairs=(_DSCP, _CLASS)),
        "DOT1P_TO_TC_MAP": Shape([yang.NAME], pairs=(_PRIORITY, _CLASS)),
        "TC_TO_DSCP_MAP": Shape([yang.NAME], pairs=(_CLASS, _DSCP)),
        "TC_TO_QUEUE_MAP": Shape([yang.NAME], pairs=(_CLASS, pattern("[0-9]?"))),
        "TC_TO_PRIORITY_GROUP_MAP": Shape([yang.NAME], pairs=(_CLASS, _PRIORITY)),
        "MAP_PFC_PRIORITY_TO_QUEUE": Shape([yang.NAME], pairs=(_PRIORITY, _PRIORITY)),
        "PFC_PRIORITY_TO_PRIORITY_GROUP_MAP": Shape([yang.NAME], pairs=(_PRIORITY, _PRIORITY)),
        "CABLE_LENGTH": Shape([yang.NAME], pairs=(yang.PORT, pattern("[0-9]+m"))),
        "PORT_QOS_MAP": Shape(
            [ref("PORT", unless=one_of("global"))],
            {
                "dscp_to_tc_map": ref("DSCP_TO_TC_MAP"),
                "dot1p_to_tc_map": ref("DOT1P_TO_TC_MAP"),
                "tc_to_dscp_map": ref("TC_TO_DSCP_MAP"),
                "tc_to_queue_map": ref("TC_TO_QUEUE_MAP"),
                "tc_to_pg_map": ref("TC_TO_PRIORITY_GROUP_MAP"),
                "pfc_to_queue_map": ref("MAP_PFC_PRIORITY_TO_QUEUE"),
                "pfc_to_pg_map": ref("PFC_PRIORITY_TO_PRIORITY_GROUP_MAP"),
                "scheduler": ref("SCHEDULER"),
                **each("pfc_enable pfcwd_sw_enable", pattern("([0-7](,[0-7])*)?")),
            },
        ),
        "SCHEDULER": Shape(
            [yang.TEXT],
            {
                "type": one_of("DWRR WRR STRICT"),
                "weight": number(1, 100),
                "priority": number(0, 9),
                "meter_type": one_of("packets bytes"),
                **each("cir pir", yang.UINT64),
                **each("cbs pbs", yang.UINT32),
            },
            musts=[_rates_ordered],
        ),
        "WRED_PROFILE": Shape(
            [yang.NAME],
            {
                "ecn": pattern("ecn_(none|all|green|yellow|red|green_yellow|green_red|yellow_red)"),
                **{f"wred_{colour}_enable": yang.BOOLEAN for colour in _COLOURS},
                **{f"{colour}_min_threshold": yang.UINT64 for colour in _COLOURS},
                **{f"{colour}_max_threshold": yang.UINT64 for colour in _COLOURS},
                **{f"{colour}_drop_probability": number(0, 100) for colour in _COLOURS},
            },
            musts=[_thresholds_ordered],
        ),
        "QUEUE": _queues(ref("PORT", unless=one_of("CPU")), yang.TEXT, _QUEUE_PROFILES),
        "BUFFER_POOL": Shape(
            [yang.TEXT],
            {
                "type": one_of("ingress egress both"),
                "mode": one_of("static dynamic"),
                "percentage": yang.UINT8,
                **each("size xoff", yang.UINT64),
            },
            mandatory=["type", "mode"],
            musts=[_percentage_is_dynamic],
            reads=["DEVICE_METADATA"],
        ),
        "BUFFER_PROFILE": Shape(
            [yang.TEXT],
            {
                "pool": ref("BUFFER_POOL"),
                "dynamic_th": number(-8, 7),
                "headroom_type": one_of("static dynamic"),
                "packet_discard_action": one_of("drop trim"),
                **each("size static_th xon xon_offset xoff", yang.UINT64),
            },
            mandatory=["pool", "size"],
        ),
        "BUFFER_PG": Shape(
            [yang.PORT, pattern("[0-7](-[0-7])?")],
            {"profile": ref("BUFFER_PROFILE", unless=one_of("NULL"))},
            needs_profile,
        ),
        "BUFFER_QUEUE": _queues(yang.PORT, _QUEUE_RANGE, {"profile": profile}, needs_profile),
        "BUFFER_PORT_INGRESS_PROFILE_LIST": profile_list,
        "BUFFER_PORT_EGRESS_PROFILE_LIST": profile_list,
        "DEFAULT_LOSSLESS_BUFFER_PARAMETER": Shape(
            [yang.NAME],
            {"default_dynamic_th": number(-8, 7), "over_subscribe_ratio": yang.UINT16},
            mandatory=["default_dynamic_th"],
        ),
        "LOSSLESS_TRAFFIC_PATTERN": Shape(
            [yang.NAME],
            {"mtu": number(1, 9216), "small_packet_percentage": number(0, 100)},
            mandatory=["mtu", "small_packet_percentage"],
        ),
        "PORT_STORM_CONTROL": Shape(
            [yang.PORT, one_of("broadcast unknown-unicast unknown-multicast")],
            {"kbps": number(0, 10**8)},
        ),
        "PFC_WD": _watchdog(release),
    }


def _queues(
    port: Leaf, index: Leaf, fields: dict[str, Leaf], mandatory: Sequence[str] = ()
) -> list[Shape]:
    keys = ([port, index], [yang.HOSTNAME, yang.ASIC_NAME, sized(1, 128), index])
    return [
        Shape(key, fields, mandatory, musts=[_key_suits_switch_type], reads=["DEVICE_METADATA"])
        for key in keys
    ]


def _watchdog(release: Release) -> Shape:
    fields = {
        "action": one_of("drop forward alert"),
        "detection_time": number(100, 5000),
        "restoration_time": number(100, 60000),
        "POLL_INTERVAL": number(100, 3000 if release.version == "202505" else 1000),
    }
    if release.version >= "202511":
        fields["pfc_stat_history"] = yang.ENABLE_OR_DISABLE
    return Shape([ref("PORT", unless=one_of("GLOBAL"))], fields, musts=[_polled_often_enough])


def _at_least(entry: Entry, high: str, low: str) -> bool:
    """Whether field `high` is at least field `low`. As in XPath, false if `low` is missing."""
    return text(entry, low).isdecimal() and int(text(entry, high)) >= int(text(entry, low))


def _key_suits_switch_type(config: Config, key: str, _: Entry) -> Iterator[str]:
    if (key.count("|") == 3) != (metadata(config, "switch_type") == "voq"):
        yield "a queue's key has four parts on a VOQ switch, and two on any other"


def _thresholds_ordered(_: Config, __: str, entry: Entry) -> Iterator[str]:
    for colour in _COLOURS:
        high, low = f"{colour}_max_threshold", f"{colour}_min_threshold"
        if high in entry and not _at_least(entry, high, low):
            yield f"{high} must be at least {low}"


def _rates_ordered(_: Config, __: str, entry: Entry) -> Iterator[str]:
    for field, needed in (("pir", "cir"), ("cbs", "cir"), ("pbs", "pir")):
        if field in entry and not int(text(entry, needed) or 0):
            yield f"{field} needs {needed}"
    for high, low in (("pir", "cir"), ("pbs", "cbs")):
        if high in entry and low in entry and not _at_least(entry, high, low):
            yield f"{high} must be at least {low}"


def _percentage_is_dynamic(config: Config, _: str, entry: Entry) -> Iterator[str]:
    if "percentage" in entry and ("size" in entry or metadata(config, "buffer_model") != "dynamic"):
        yield "percentage needs the dynamic buffer model, and no size"


def _polled_often_enough(config: Config, key: str, entry: Entry) -> Iterator[str]:
    if any((name == "POLL_INTERVAL") != (key == "GLOBAL") for name in entry):
        yield "POLL_INTERVAL belongs to GLOBAL, and the other fields to ports"
    shared = entry if key == "GLOBAL" else lookup(config, "PFC_WD", "GLOBAL")
    if shared is None:
        return
    for port in config.get("PFC_WD", {}).values() if key == "GLOBAL" else [entry]:
        for timer in _TIMERS:
            is_set = text(port, timer).isdecimal()
            if is_set and not _at_least(port | shared, timer, "POLL_INTERVAL"):
                yield f"{timer} must be at least POLL_INTERVAL"
