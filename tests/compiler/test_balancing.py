import pytest

from railwright.api.errors import InvalidInput
from railwright.compiler.device import Device
from railwright.compiler.features import vendor_extensions
from railwright.compiler.features.switch_hash import DEFAULT_FIELDS, HASH
from railwright.compiler.features.trimming import TRIMMING
from railwright.compiler.registry import FEATURES
from railwright.compiler.static import StaticConfig
from railwright.configdb.config import Key, edited, lookup, missing
from railwright.configdb.facts import Facts
from railwright.topology.platforms import built_in
from tests.fabrics import HWSKU, clos, load, rendered, resource, topology_of
from tests.shared import needs_shared
from tests.yang import reference_faults

LEAF = "leaf-0-0"
STATE = Key("BGP_DEVICE_GLOBAL", "STATE")
LOSSY = Key("BUFFER_PROFILE", "RW_EGRESS_LOSSY")
UPLINK = Key("ARS_INTERFACE", "Ethernet12")
ADOPT = {"qos": "Adopt", "underlay": "External", "tuning": "Disabled"}
TRIM = {"trimming": {"dscp": 48, "queue": 6}}
ADAPTIVE = ["Flowlet", "Packet"]
VENDOR = """\
{% if active %}
DLB_GROUP:
  RW_LB_SPRAY: {ports: {{ ports | selectattr("peer.switch") | map(attribute="name") | list }} }
{% endif %}
"""


def platform(*declared, **spec):
    """The test fabric's Platform, with these dialects."""
    stock = built_in()[HWSKU].model_dump(by_alias=True, exclude_none=True)
    declared = [{"name": d} if isinstance(d, str) else d for d in declared]
    return resource("Platform", "ours", stock | {"dialects": declared} | spec)


def device(balancing, found=(), *, says=(), originals=(), on=(), switch=LEAF, **fabric):
    topology = topology_of([*clos(balancing=balancing, **fabric), *filter(None, [on])])
    return Device(
        topology, switch, edited({}, dict(found)), dict(originals), Facts(capabilities=dict(says))
    )


def compile_balancing(switch):
    static = StaticConfig()
    for feature in FEATURES:
        if "balancing" in feature.fabric_fields:
            static = feature.compile(switch, static)
    return static


def modes(switch):
    return compile_balancing(switch).balancing


def features(*args, **kwargs):
    balanced = compile_balancing(device(*args, **kwargs))
    assert balanced.unsupported == []
    return balanced.features


def refusal(feature, *args, **kwargs):
    balanced = compile_balancing(device(*args, **kwargs))
    assert feature not in balanced.features
    (problem,) = balanced.unsupported
    return problem


def test_nothing_asked_changes_only_a_managed_hash():
    assert features({}) == {"hashing": {HASH: {"ecmp_hash": DEFAULT_FIELDS}}}
    assert features({}, {HASH: {"ecmp_hash": ["DST_IP"]}}, **ADOPT) == {}
    assert modes(device({}, on=platform(*ADAPTIVE))) == {"Hash": {}}


def test_no_built_in_platform_declares_an_extension():
    assert {len(spec.dialects) for spec in built_in().values()} == {0}


def test_hash_settings_join_those_of_the_switch():
    asked = {"hashFields": ["SRC_IP", "DST_IP"], "hashAlgorithm": "XOR"}
    says = {"HASH|NATIVE_HASH_FIELD_LIST": "N/A", "ECMP_HASH_ALGORITHM": "CRC,XOR"}
    assert features(asked, {HASH: {"lag_hash": ["SRC_MAC"]}}, says=says)["hashing"][HASH] == {
        "lag_hash": ["SRC_MAC"],
        "ecmp_hash": ["SRC_IP", "DST_IP"],
        "ecmp_hash_algorithm": "XOR",
    }


def test_the_default_fields_narrow_to_what_the_switch_has():
    says = {"HASH|NATIVE_HASH_FIELD_LIST": "DST_IP,SRC_IP,VLAN_ID"}
    assert features({}, says=says) == {"hashing": {HASH: {"ecmp_hash": ["SRC_IP", "DST_IP"]}}}
    assert features({}, says={"ECMP_HASH_CAPABLE": "false"}) == {}


def test_a_repeated_field_is_an_error():
    with pytest.raises(InvalidInput, match=r"hashFields\[1\]: field SRC_IP is listed twice"):
        load(clos(balancing={"hashFields": ["SRC_IP", "SRC_IP"]}))


@pytest.mark.parametrize(
    ("feature", "asked", "switch", "expected"),
    [
        ("hashing", {"hashFields": ["IN_PORT"]}, {"says": {"HASH|NATIVE_HASH_FIELD_LIST": "SRC_IP,DST_IP"}}, "does not have IN_PORT; choose from SRC_IP, DST_IP"),
        ("hashing", {"hashFields": ["IN_PORT"]}, {"says": {"ECMP_HASH_CAPABLE": "false"}}, "ECMP_HASH_CAPABLE is false"),
        ("hashing", {"hashFields": ["IN_PORT"]}, ADOPT, "cannot remove, such as SWITCH_HASH|GLOBAL ecmp_hash; set that once"),
        ("hashing", {"hashAlgorithm": "XOR"}, {"found": {HASH: {"ecmp_hash": ["DST_IP"]}}, **ADOPT}, "GLOBAL ecmp_hash_algorithm"),
        ("hashing", {"hashAlgorithm": "XOR"}, {"says": {"ECMP_HASH_ALGORITHM": "CRC"}, **ADOPT}, "does not have XOR"),
        ("ecmp", {"weightedEcmp": True}, {}, "set underlay to External"),
        ("ecmp", {"weightedEcmp": True}, {"found": {Key("DEVICE_METADATA", "localhost"): {"frr_mgmt_framework_config": "true"}}, **ADOPT}, "runs frrcfgd"),
        ("ecmp", {"weightedEcmp": True}, {"found": {Key("DEVICE_METADATA", "localhost"): {"docker_routing_config_mode": "split"}}, **ADOPT}, "FRR's own files"),
        ("trimming", TRIM, {"says": {"SWITCH_TRIMMING_CAPABLE": "false"}}, "says that it cannot trim"),
        ("trimming", TRIM, {"says": {"SWITCH|PACKET_TRIMMING_QUEUE_RESOLUTION_MODE": "DYNAMIC"}}, "remove trimming.queue"),
        ("trimming", TRIM, {"says": {"SWITCH|PACKET_TRIMMING_DSCP_RESOLUTION_MODE": "FROM_TC"}}, "one DSCP"),
        ("trimming", TRIM, {"says": {"SWITCH|NUMBER_OF_UNICAST_QUEUES": "6"}}, "lower trimming.queue"),
        ("trimming", TRIM, {"found": {Key("BUFFER_PORT_EGRESS_PROFILE_LIST", "Ethernet0"): {"profile_list": LOSSY.name}}}, "for queues alone"),
        ("trimming", TRIM, ADOPT, "no lossy queue has a buffer profile"),
        ("dialects", {"dialects": ["Flowlet"]}, {}, "does not declare it"),
    ],
)  # fmt: skip
def test_what_a_switch_cannot_do_is_named(feature, asked, switch, expected):
    problem = refusal(feature, asked, **switch)
    assert problem.startswith(f"balancing.{next(iter(asked))}: ")
    assert expected in problem


def test_a_hash_goes_back_where_it_had_a_value():
    now = {HASH: {"ecmp_hash": ["SRC_IP"], "ecmp_hash_algorithm": "XOR"}}
    assert features({}, now, originals={HASH: {"ecmp_hash": ["DST_IP"]}}, **ADOPT) == {
        "hashing": {HASH: {"ecmp_hash": ["DST_IP"], "ecmp_hash_algorithm": "XOR"}}
    }
    assert features({}, now, originals={HASH: None}, **ADOPT) == {}


def test_going_from_managed_to_adopt_does_not_rehash():
    now = {HASH: {"ecmp_hash": DEFAULT_FIELDS}}
    assert features({}, now, originals={HASH: {"ecmp_hash": ["DST_IP"]}}, **ADOPT) == {}


def test_weighted_ecmp_leaves_draining_alone():
    drained, both = {"tsa_enabled": "true"}, {"tsa_enabled": "true", "wcmp_enabled": "true"}
    assert features({"weightedEcmp": True}, {STATE: drained}, **ADOPT) == {"ecmp": {STATE: both}}
    assert features({}, {STATE: both}, originals={STATE: None}, **ADOPT) == {
        "ecmp": {STATE: drained}
    }
    assert features({}, {STATE: both}, **ADOPT) == {}


def test_the_switch_can_vouch_for_trimming():
    unknown = platform(trimming=False)
    assert "set trimming in its Platform" in refusal("trimming", TRIM, on=unknown)
    edits = features(TRIM, on=unknown, says={"SWITCH_TRIMMING_CAPABLE": "true"})["trimming"]
    assert edits[TRIMMING] == {"size": "256", "dscp_value": "48", "queue_index": "6"}
    assert edits[LOSSY]["packet_discard_action"] == "trim"


def test_adopt_trims_only_lossy_queues_and_only_by_fields_that_exist():
    lossy = Key("BUFFER_PROFILE", "lossy")
    found = {
        Key("PORT_QOS_MAP", "Ethernet0"): {"pfc_enable": "3,4"},
        Key("BUFFER_QUEUE", "Ethernet0|0-2"): {"profile": "lossy"},
        Key("BUFFER_QUEUE", "Ethernet0|3-4"): {"profile": "shared"},
        Key("BUFFER_QUEUE", "Ethernet0|5"): {"profile": "shared"},
        Key("BUFFER_PROFILE", "shared"): {"size": "0"},
        lossy: {"size": "0"},
    }
    assert "such as SWITCH_TRIMMING|GLOBAL size" in refusal("trimming", TRIM, found, **ADOPT)
    found[TRIMMING] = {"size": "128", "dscp_value": "1", "queue_index": "dynamic"}
    assert "BUFFER_PROFILE|lossy packet_discard" in refusal("trimming", TRIM, found, **ADOPT)
    found[lossy] = {"size": "0", "packet_discard_action": "drop"}
    edits = features(TRIM, found, **ADOPT)["trimming"]
    assert edits.keys() == {TRIMMING, lossy}
    originals = {key: found[key] for key in edits}
    assert features({}, found | edits, originals=originals, **ADOPT) == {"trimming": originals}
    assert features({}, found | edits, **ADOPT) == {}


def test_exactly_one_mode_is_in_force_after_any_switch():
    asked, on = {"dialects": ADAPTIVE, "flowletIdleMicroseconds": 64}, platform(*ADAPTIVE)
    found = features(asked, on=on)["dialects"]
    assert found[Key("ARS_OBJECT", "RW_LB_FLOWLET")]["flowlet_idle_time"] == "64"
    for mode in ("Flowlet", "Packet", "Hash", "Packet", "Flowlet", "Hash"):
        edits = modes(device(asked, found, on=on))[mode]
        assert edits.keys() == {UPLINK}
        found |= edits
        now = device(asked, found, on=on)
        assert [name for name, e in modes(now).items() if not missing(now.found, e)] == [mode]
        assert not missing(now.found, compile_balancing(now).features["dialects"])


def test_a_mode_brings_what_it_refers_to():
    edits = modes(device({"dialects": ["Packet"]}, on=platform("Packet")))["Packet"]
    assert Key("ARS_OBJECT", edits[UPLINK]["ars_obj_name"]) in edits


def test_only_leaves_have_modes():
    spine = device({"dialects": ADAPTIVE}, on=platform(*ADAPTIVE), switch="spine-0")
    assert modes(spine) == {"Hash": {}}
    assert compile_balancing(spine).features.keys() == {"hashing"}


def test_bindings_go_before_what_they_refer_to():
    on = platform(*ADAPTIVE)
    found = modes(device({"dialects": ADAPTIVE}, on=on))["Flowlet"]
    fewer = {"dialects": ["Packet"]}
    assert missing(edited({}, found), features(fewer, found, on=on)["dialects"]) == {UPLINK: None}
    assert features({}, found)["dialects"] == {UPLINK: None}
    del found[UPLINK]
    assert features({}, found)["dialects"] == dict.fromkeys(found)


def test_queue_pair_hashing_builds_on_the_hash_and_comes_off_again():
    on, asked = platform("QueuePair"), {"dialects": ["QueuePair"], "hashFields": ["DST_IP"]}
    lists = {f"ecmp_hash_ipv{version}_rdma": ["DST_IP", "RDMA_BTH_DEST_QP"] for version in (4, 6)}
    found = features(asked, on=on)["dialects"]
    assert found == {HASH: {"ecmp_hash": ["DST_IP"], **lists}}
    without = features({"hashFields": ["DST_IP"]}, found, on=on, originals={HASH: None})
    assert without["dialects"] == {HASH: {"ecmp_hash": ["DST_IP"]}}
    says = {"HASH|NATIVE_HASH_FIELD_LIST": "DST_IP"}
    assert "cannot hash on RDMA_BTH_DEST_QP" in refusal("dialects", asked, on=on, says=says)
    assert "cannot remove" in refusal("dialects", {"dialects": ["QueuePair"]}, on=on, **ADOPT)


def test_an_extension_may_take_over_the_main_hash():
    template = "SWITCH_HASH: {GLOBAL: {ecmp_hash: [DST_IP, QPN]}}"
    on = platform({"name": "QueuePair", "template": template})
    assert features({"dialects": ["QueuePair"]}, on=on) == {
        "dialects": {HASH: {"ecmp_hash": ["DST_IP", "QPN"]}}
    }


def test_a_platform_may_bring_its_own_template():
    on = platform({"name": "Packet", "template": VENDOR}, "QueuePair")
    leaf, group = device({"dialects": ["Packet"]}, on=on), Key("DLB_GROUP", "RW_LB_SPRAY")
    assert modes(leaf) == {"Hash": {group: None}, "Packet": {group: {"ports": ["Ethernet12"]}}}
    assert vendor_extensions.tables_of(leaf.platform) == {"DLB_GROUP"}
    assert vendor_extensions.hash_fields_of(leaf.platform) == {
        "RDMA_BTH_DEST_QP",
        "ecmp_hash_ipv4_rdma",
        "ecmp_hash_ipv6_rdma",
    }


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{% if active %}\nPORT: {Ethernet0: {ar: on}}{% endif %}", "line 2: PORT|Ethernet0 is in a table"),
        ("T: {RW_X: {}}", "start it with RW_LB_"),
        ("T: {RW_LB_X: {on: {{ active }} }}", "must add whole entries"),
        ("{{ nothing }}", "'nothing' is undefined"),
    ],
)  # fmt: skip
def test_an_invalid_template_is_no_mode(template, expected):
    asked, on = {"dialects": ["Packet"]}, platform({"name": "Packet", "template": template})
    assert expected in refusal("dialects", asked, on=on)
    assert modes(device(asked, on=on)) == {"Hash": {}}


def test_adaptive_routing_needs_uplinks_and_the_only_profile():
    asked, on = {"dialects": ["Packet"]}, platform("Packet")
    found = {Key("ARS_PROFILE", "site"): {}}
    assert "it has ARS_PROFILE|site" in refusal("dialects", asked, found, on=on)
    assert "no link to another Switch" in refusal("dialects", asked, on=on, spines=0)


@needs_shared
@pytest.mark.parametrize("release", ["202505", "202605"])
def test_the_output_is_valid_yang(release):
    asked = {"hashFields": ["SRC_IP", "IPV6_FLOW_LABEL"], "hashAlgorithm": "CRC_XOR", **TRIM}
    logs = {"name": "logs", "template": "SYSLOG_SERVER: {10.0.0.9: {port: 514}}"}
    adaptive = [
        *clos(version=release, balancing={"dialects": ADAPTIVE}, overlays=[logs]),
        platform(*ADAPTIVE),
    ]
    leaf = Device(topology_of(adaptive), LEAF, rendered(adaptive)[LEAF])
    weighted = {"weightedEcmp": True, "trimming": {"dscp": 48}}
    configs = {
        "static": rendered(clos(version=release, balancing=asked))[LEAF],
        "weighted": rendered(clos(version=release, balancing=weighted, underlay="External"))[LEAF],
        "adaptive": edited(leaf.found, modes(leaf)["Flowlet"]),
    }
    assert lookup(configs["static"], LOSSY)["packet_discard_action"] == "trim"
    assert lookup(configs["weighted"], STATE) == {"wcmp_enabled": "true"}
    assert {"ARS_PROFILE", "ARS_INTERFACE", "SYSLOG_SERVER"} <= configs["adaptive"].keys()
    for name, config in configs.items():
        assert (
            reference_faults(config, release, vendor_extensions.tables_of(leaf.platform)) == []
        ), name
