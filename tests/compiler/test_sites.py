"""What links between sites render as, and when they are refused."""

import base64

import pytest

from railwright.api.errors import InvalidInput
from railwright.common.errors import UserError
from railwright.compiler.registry import compile_static
from railwright.topology.sites import cautions
from railwright.verify.proof import verify
from tests.fabrics import ADOPTED, HWSKU, intent, load, rendered, spec_of, topology_of
from tests.shared import needs_shared
from tests.sites import CAK, CKN, DEEP, MACSEC, NEXT_CAK, encrypted, secret, sites
from tests.yang import models

SHORT, LONG = "Ethernet0", "Ethernet4"


def bound(config, table, port, index):
    """The profile of a port's queue or group. A VOQ's key starts with its system port."""
    [entry] = [e for key, e in config[table].items() if f"|{key}".endswith(f"|{port}|{index}")]
    if table == "QUEUE":
        return config["WRED_PROFILE"][entry["wred_profile"]]
    return config["BUFFER_PROFILE"][entry["profile"]]


def marks(config, port):
    profile = bound(config, "QUEUE", port, 3)
    return int(profile["red_min_threshold"]), int(profile["red_max_threshold"])


def errors(documents):
    with pytest.raises(InvalidInput) as raised:
        load(documents)
    return raised.value.errors


@pytest.mark.parametrize(
    ("hwsku", "km", "megabytes"), [(HWSKU, 2, 3.4), ("ACS-SN5600", 1, 1.3), (DEEP, 80, 41.9)]
)
def test_a_link_that_fits_gets_its_headroom_at_both_ends(hwsku, km, megabytes):
    documents = sites(km, hwsku)
    if hwsku == "ACS-SN5600":  # Its ports are 800G, and eight lanes apart.
        for name, far in (("a0", "b0"), ("b0", "a0")):
            short, long = spec_of(documents, name)["ports"]
            short["speedGbps"] = 400
            long |= {"name": "Ethernet8", "peer": {"switch": far, "port": "Ethernet8"}}
    configs, port = rendered(documents), spec_of(documents, "a0")["ports"][1]["name"]
    for config in (configs["a0"], configs["b0"]):
        assert round(int(bound(config, "BUFFER_PG", port, 3)["xoff"]) / 1e6, 1) == megabytes
        assert config["PORT_QOS_MAP"][port]["pfc_enable"] == "3"


def test_a_link_that_needs_deep_buffers_is_refused_with_both_alternatives():
    found = errors(sites(80, links=4))
    assert [(f.ref.name, f.reason) for f in found] == [(n, "NeedsDeepBuffer") for n in ("a0", "b0")]
    assert "80 km at 400G needs 120 MB of headroom a port" in found[0].problem
    assert DEEP in found[0].hint
    assert "lossy: true" in found[0].hint
    assert rendered(sites(80, DEEP, links=4))
    assert rendered(sites(80, links=4, lossy=True))


def test_long_links_are_not_oversubscribed_as_short_ones_are():
    assert rendered(sites(2, links=6))
    assert "enough for 6, not 7" in errors(sites(2, links=7))[0].problem


def test_links_of_different_lengths_share_the_room():
    documents = sites(2, links=3)
    spec_of(documents, "a0")["ports"][1]["cableMeters"] = 10_000
    assert {error.reason for error in errors(documents)} == {"NeedsDeepBuffer"}


def test_a_switch_with_a_smaller_pool_than_its_platform_is_refused():
    current = rendered(sites(2, links=6))
    current["a0"]["BUFFER_POOL"]["ingress_lossless_pool"] |= {"xoff": "9000000"}
    with pytest.raises(UserError, match="a0: its links to other sites need 20,3"):
        rendered(sites(2, links=6), current)


@pytest.mark.parametrize(("hwsku", "km"), [(HWSKU, 500), (DEEP, 500), (HWSKU, 80)])
def test_a_lossy_link_marks_and_never_pauses(hwsku, km):
    documents = sites(km, hwsku)
    spec_of(documents, "a0")["ports"][1]["lossy"] = km < 120  # One end's word is enough.
    configs = rendered(documents)
    for config in (configs["a0"], configs["b0"]):
        maps = config["PORT_QOS_MAP"][LONG]
        assert not {"pfc_enable", "pfcwd_sw_enable"} & maps.keys()
        assert set(config["TC_TO_PRIORITY_GROUP_MAP"][maps["tc_to_pg_map"]].values()) == {"0"}
        assert [key for key in config["BUFFER_PG"] if key.startswith(f"{LONG}|")] == [f"{LONG}|0"]
        assert bound(config, "BUFFER_QUEUE", LONG, 3) == bound(config, "BUFFER_QUEUE", LONG, 0)
        assert bound(config, "QUEUE", LONG, 3)["ecn"] == "ecn_all"
        assert set(config["PFC_WD"]) == {"GLOBAL", SHORT}
    assert not verify(topology_of(documents), {}, configs).findings


def test_marking_follows_the_round_trip_as_far_as_the_buffer_allows():
    deep, shallow = rendered(sites(500, DEEP))["a0"], rendered(sites(500))["a0"]
    assert marks(deep, SHORT) == (1 << 20, 2 << 20)
    assert marks(deep, LONG) == (252_525_252 // 7, 252_525_252 // 2)
    pool = int(shallow["BUFFER_POOL"]["ingress_lossless_pool"]["size"])
    low, high = marks(shallow, LONG)
    assert 0 < low < high <= pool / 128


def test_only_an_unasked_lossy_link_is_pointed_out():
    [caution] = cautions(topology_of(sites(500, links=2)))
    assert "2 links between a and b: 500 km at 400G has 253 MB in flight" in caution
    assert not [*cautions(topology_of(sites(500, lossy=True)))]


def lone_leaf(**fabric):
    documents = sites(0.3, **fabric)
    spec_of(documents, "leaf-0-0")["site"] = "c"
    return documents


def test_an_adopted_profile_is_not_tuned_if_a_long_link_shares_it():
    topology, idle = topology_of(lone_leaf(qos="Adopt")), rendered(lone_leaf())["leaf-0-0"]
    for ports, is_tuned in (([SHORT], True), ([SHORT, LONG], False)):
        queues = {f"{port}|3": {"wred_profile": "SITE"} for port in ports}
        found = idle | {"QUEUE": queues, "WRED_PROFILE": {"SITE": bound(idle, "QUEUE", SHORT, 3)}}
        assert bool(compile_static(topology, "leaf-0-0", found).shared_profiles) == is_tuned


def test_a_job_does_not_tune_a_leaf_s_link_to_another_site():
    documents = lone_leaf()
    idle = rendered(documents)["leaf-0-0"]
    busy = rendered([*documents, intent("red/job", [0])])["leaf-0-0"]
    for table in ("QUEUE", "BUFFER_PG"):
        assert bound(busy, table, SHORT, 3) != bound(idle, table, SHORT, 3)
        assert bound(busy, table, LONG, 3) == bound(idle, table, LONG, 3)


def test_a_link_between_sites_with_no_length_is_pointed_out():
    documents = sites(80, DEEP)
    for name in ("a0", "b0"):
        del spec_of(documents, name)["ports"][1]["cableMeters"]
    [caution] = cautions(topology_of(documents))
    assert "sized for the default of 5 m" in caution


@pytest.mark.parametrize(
    ("km", "figure", "way"),
    [(2, "3.4 MB", "different sites"), (80, "120 MB", DEEP), (500, "253 MB", "lossy: true")],
)
def test_a_long_cable_within_a_site_is_refused_with_the_way_round(km, figure, way):
    documents = sites(km)
    for name in ("b0", "leaf-1-0"):
        spec_of(documents, name)["site"] = "a"
    found = errors(documents)
    assert {error.reason for error in found} == {"NoHeadroom"}
    assert figure in found[0].problem
    assert way in found[0].hint


def test_lossy_on_a_host_port_and_a_missing_site_are_errors():
    documents = sites(2)
    spec_of(documents, "leaf-0-0")["ports"][0]["lossy"] = True
    del spec_of(documents, "b0")["site"]
    found = {(f.ref.name, f.field, f.reason) for f in errors(documents)}
    assert found >= {("leaf-0-0", "spec.ports[0].lossy", "NotALink"), ("b0", "spec.site", "NoSite")}


def test_under_adopt_a_lossy_link_that_pauses_is_reported():
    adopted = sites(2, lossy=True, **ADOPTED)
    assert "PFC stays as it is" in next(cautions(topology_of(adopted)))
    assert rendered(adopted, rendered(sites(2, lossy=True)))
    with pytest.raises(UserError, match=f"a0: PFC is on for lossy {LONG}"):
        rendered(adopted, rendered(sites(2)))


def decoded(cak):
    """As SONiC's macsecmgrd reads it."""
    salt, start = b"dsfd;kfoA,.iyewrkldJKDHSUBsgvca69834ncxv9873254k;fg87", int(cak[:2])
    return bytes(b ^ salt[(start + n) % 53] for n, b in enumerate(bytes.fromhex(cak[2:]))).decode()


def test_macsec_is_on_both_ends_of_the_long_links_and_no_others():
    assert decoded("0822455D0A16") == "cisco"
    configs = rendered(encrypted())
    assert configs["a0"]["MACSEC_PROFILE"] == configs["b0"]["MACSEC_PROFILE"]
    [(name, profile)] = configs["a0"]["MACSEC_PROFILE"].items()
    assert (decoded(profile["primary_cak"]), profile["primary_ckn"]) == (CAK, CKN)
    assert profile["cipher_suite"] == "GCM-AES-XPN-256"
    ports = configs["a0"]["PORT"]
    assert {port: e["macsec"] for port, e in ports.items() if "macsec" in e} == {LONG: name}
    assert configs["a0"]["FEATURE"] == {"macsec": {"state": "enabled"}}
    assert not {"MACSEC_PROFILE", "FEATURE"} & configs["leaf-0-0"].keys()


def test_rendering_on_top_replaces_the_key_and_brings_a_new_link_up():
    after = encrypted(NEXT_CAK, links=2)
    assert rendered(after, rendered(encrypted())) == rendered(after)


def test_a_port_whose_far_end_is_not_declared_keeps_macsec():
    documents = encrypted()
    for name in ("a0", "b0"):
        spec_of(documents, name)["ports"][1] |= {"peer": {"external": "x"}, "cableMeters": 5}
    documents[0]["spec"]["underlay"] = "External"
    spec_of(documents, "b0")["ports"].pop()
    for name in ("a0", "b0"):
        assert "macsec" in rendered(documents, rendered(encrypted()))[name]["PORT"][LONG]


def test_an_image_without_the_feature_is_refused():
    current = rendered(sites(2))
    current["b0"]["FEATURE"] = {"bgp": {"state": "enabled"}}
    with pytest.raises(UserError, match=r"b0: longHaul\.macsec: its image has no macsec"):
        rendered(encrypted(), current)


def test_a_key_may_be_base64_upper_case_and_end_in_a_line_break():
    data = {
        k: base64.b64encode(f"{v.upper()}\n".encode()) for k, v in secret()["stringData"].items()
    }
    stored = secret() | {"stringData": None, "data": data}
    assert rendered([*encrypted(None), stored]) == rendered(encrypted())


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"ckn": CKN}, "has no cak"),
        ({"cak": CAK}, "has no ckn"),
        ({"cak": CAK[:32], "ckn": CKN}, "must be 64 hex digits"),
        ({"cak": CAK[:-1] + "g", "ckn": CKN}, "must be 64 hex digits"),
        ({"cak": CAK, "ckn": "61"}, "must be 32 or 64 hex digits"),
        ({"cak": CAK, "ckn": CAK[:32]}, "gives away cak"),
        ({"cak": 1234, "ckn": CKN}, "is malformed"),
        ([CAK], "is malformed"),
    ],
)
def test_a_bad_secret_is_refused_without_quoting_it(values, words):
    with pytest.raises(UserError, match=words) as raised:
        rendered([*encrypted(None), secret() | {"stringData": values}])
    assert CAK[:8] not in str(raised.value)


@needs_shared
@pytest.mark.parametrize("release", ["202505", "202605"])
@pytest.mark.parametrize(("hwsku", "km"), [(HWSKU, 500), (DEEP, 80), (DEEP, 500)])
def test_it_is_valid_yang(release, hwsku, km):
    config = rendered([*sites(km, hwsku, version=release, longHaul=MACSEC), secret()])["a0"]
    assert "MACSEC_PROFILE" in config
    assert models(release).errors(config, release) == []
