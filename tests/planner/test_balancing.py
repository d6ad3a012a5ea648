import pytest

from railwright.compiler.features import vendor_extensions
from railwright.compiler.features.switch_hash import DEFAULT_FIELDS
from railwright.configdb.config import edited
from railwright.planner.approval import Risk
from railwright.planner.status import tuned
from tests.compiler.test_balancing import ADAPTIVE, ADOPT, LEAF, STATE, TRIM, VENDOR, platform
from tests.fabrics import HWSKU, clos, rendered, resource, spec_of, topology_of
from tests.planner.rig import Rig

SITE = """\
SYSLOG_SERVER:
  {{ labels.syslog | default("10.0.0.9") }}: {port: 514}
DEVICE_NEIGHBOR:
{% for port in ports if port.peer.node %}
  {{ port.name }}:
    name: {{ port.peer.node }}
    port: {{ port.peer.nic }}
{% endfor %}
"""


def running(configs=None, twin=(), **fabric):
    """A converged fabric that has asked for nothing yet."""
    rig = Rig(clos(**fabric), configs, twin=twin)
    rig.converge()
    return rig


def stages(rig, documents):
    rig.update_topology(documents)
    return [stage for switch, stage in rig.converge() if switch == LEAF]


def table(rig, name):
    return rig.twins[LEAF].config.get(name)


def speaking(*declared, use=None, **fabric):
    documents = [
        *clos(balancing={"dialects": list(declared if use is None else use)}, **fabric),
        platform(*declared),
        resource("TrafficProfile", "spray", {"class": "rdma", "loadBalancing": ["Packet", "Hash"]}),
        resource("TrafficProfile", "flowlets", {"class": "rdma", "loadBalancing": ["Flowlet"]}),
    ]
    spec_of(documents, "red")["profiles"] += ["spray", "flowlets"]
    return documents


def declaring(documents):
    spec = topology_of(documents).platforms[HWSKU]
    return {
        "extra_tables": vendor_extensions.tables_of(spec),
        "extra_hash_fields": vendor_extensions.hash_fields_of(spec),
    }


@pytest.mark.parametrize("version", ["202505", "202605"])
def test_a_hash_is_set_and_unmanaged(version):
    rig, asked = running(version=version), {"hashFields": ["DST_IP"], "hashAlgorithm": "XOR"}
    assert stages(rig, clos(version=version, balancing=asked)) == ["hashing"]
    assert table(rig, "SWITCH_HASH")["GLOBAL"]["ecmp_hash"] == ["DST_IP"]
    assert stages(rig, clos(version=version)) == ["hashing"]
    assert table(rig, "SWITCH_HASH") == {
        "GLOBAL": {"ecmp_hash": DEFAULT_FIELDS, "ecmp_hash_algorithm": "XOR"}
    }
    assert rig.flaps == []


def test_adopt_weights_ecmp_and_leaves_the_switch_as_it_was():
    stock = {STATE: {"tsa_enabled": "false", "wcmp_enabled": "false"}}
    configs = rendered(clos(underlay="External"))
    rig = running({name: edited(config, stock) for name, config in configs.items()}, **ADOPT)
    before = rig.twins[LEAF].read_config()
    assert stages(rig, clos(balancing={"weightedEcmp": True, **TRIM}, **ADOPT)) == ["ecmp"]
    assert table(rig, STATE.table)["STATE"] == {"tsa_enabled": "false", "wcmp_enabled": "true"}
    assert stages(rig, clos(**ADOPT)) == ["ecmp"]
    assert rig.twins[LEAF].read_config() == before


@pytest.mark.parametrize("version", ["202511", "202605"])
def test_trimming_goes_on_and_off_without_a_flap(version):
    rig = running(version=version)
    assert stages(rig, clos(version=version, balancing=TRIM)) == ["trimming"]
    assert table(rig, "SWITCH_TRIMMING")["GLOBAL"]["queue_index"] == "6"
    assert table(rig, "BUFFER_PROFILE")["RW_EGRESS_LOSSY"]["packet_discard_action"] == "trim"
    assert stages(rig, clos(version=version)) == ["trimming"]
    assert table(rig, "BUFFER_PROFILE")["RW_EGRESS_LOSSY"]["packet_discard_action"] == "drop"
    assert rig.flaps == []


def test_trimming_waits_whole_for_a_reload_on_202505():
    rig, documents = running(version="202505"), clos(version="202505", balancing=TRIM)
    assert stages(rig, documents) == []
    assert table(rig, "SWITCH_TRIMMING") is None
    assert Rig(documents).converge() == []


def test_an_overlay_comes_and_goes():
    rig = running()
    before = rig.twins[LEAF].read_config()
    assert stages(rig, clos(overlays=[{"name": "site", "template": SITE}])) == ["overlays"]
    assert table(rig, "SYSLOG_SERVER") == {"10.0.0.9": {"port": "514"}}
    assert table(rig, "DEVICE_NEIGHBOR")["Ethernet4"] == {"name": "n1", "port": "nic0"}
    assert stages(rig, clos()) == ["overlays"]
    assert rig.twins[LEAF].read_config() == before


def test_a_field_that_an_overlay_drops_goes_back_and_the_sites_edits_stay():
    def overlay(fields):
        return clos(overlays=[{"name": "site", "template": f"NTP: {{global: {{{fields}}}}}"}])

    def site_sets(**fields):
        rig.twins[LEAF].load("NTP", "global", table(rig, "NTP")["global"] | fields)
        rig.read_all()

    configs = rendered(clos())
    configs[LEAF]["NTP"] = {"global": {"vrf": "default", "dhcp": "enabled"}}
    rig = running(configs)
    stages(rig, overlay("vrf: mgmt, src_intf: eth0, authentication: enabled"))
    site_sets(dhcp="disabled")
    assert stages(rig, overlay("authentication: enabled")) == ["overlays"]
    expected = {"vrf": "default", "dhcp": "disabled", "authentication": "enabled"}
    assert table(rig, "NTP") == {"global": expected}

    site_sets(vrf="mgmt")
    assert rig.converge() == [], "a field that has gone back is the site's again"
    stages(rig, clos())
    assert table(rig, "NTP") == {"global": {"vrf": "mgmt", "dhcp": "disabled"}}


def test_a_faulty_overlay_holds_no_job():
    rig = running()
    rig.update_topology(clos(overlays=[{"name": "site", "template": "{{ nothing }}"}]))
    rig.claim("red/a", "red", [0, 1])
    rig.converge()
    assert rig.reason("red/a") == "Isolated"


def test_a_leaf_takes_the_mode_of_its_first_job():
    documents = speaking(*ADAPTIVE)
    rig = running(twin=declaring(documents))
    assert stages(rig, documents) == ["dialects"]
    rig.claim("red/a", "red", [0, 1], "spray")
    sent = [stage for switch, stage in rig.converge() if switch == LEAF]
    assert sent[:2] == ["balance", "permits"]
    assert table(rig, "ARS_INTERFACE") == {"Ethernet12": {"ars_obj_name": "RW_LB_PACKET"}}
    assert tuned.mode_of(rig.planner, "red/a") == "Packet"

    rig.claim("red/b", "red", [2], "flowlets")
    assert (LEAF, "balance") not in rig.converge()
    assert tuned.mode_of(rig.planner, "red/a") == "Packet"

    for key in ("red/a", "red/b"):
        rig.planner.set_claims({key: None})
    rig.converge()
    rig.claim("red/c", "red", [2], "flowlets")
    assert rig.converge().count((LEAF, "balance")) == 1
    assert tuned.mode_of(rig.planner, "red/c") == "Flowlet"
    assert rig.flaps == []


def test_withdrawn_dialects_leave_nothing_behind():
    documents = speaking(*ADAPTIVE, "QueuePair")
    rig = running(twin=declaring(documents))
    before = rig.twins[LEAF].read_config()
    stages(rig, documents)
    assert "RDMA_BTH_DEST_QP" in table(rig, "SWITCH_HASH")["GLOBAL"]["ecmp_hash_ipv4_rdma"]
    rig.claim("red/a", "red", [0, 1], "flowlets")
    rig.converge()
    assert table(rig, "ARS_INTERFACE")
    rig.planner.set_claims({"red/a": None})
    stages(rig, speaking(*ADAPTIVE, "QueuePair", use=[]))
    assert rig.planner.switch_status(LEAF).reason == "NeedsConsent"
    rig.accept(Risk.DISRUPTION)
    rig.converge()
    assert rig.twins[LEAF].read_config() == before
    # `apply` asks for consent by what the Sets say that they interrupt.
    assert {change.interrupts for change in rig.sent if change.disruptive} == {
        frozenset(["load balancing"])
    }


def test_unmanaging_takes_a_dialect_away_only_with_approval():
    documents = speaking(*ADAPTIVE, **ADOPT)
    rig = Rig(documents, rendered(clos()), twin=declaring(documents))
    rig.claim("red/a", "red", [0, 1], "flowlets")
    rig.converge()
    rig.unmanage()
    assert table(rig, "ARS_INTERFACE")
    assert "load balancing" in rig.planner.switch_status(LEAF).message
    rig.unmanage(allow_disruption=True)
    assert not table(rig, "ARS_INTERFACE")


def test_a_platform_s_own_template_is_a_mode():
    documents = speaking({"name": "Packet", "template": VENDOR}, use=["Packet"])
    rig = Rig(documents, twin=declaring(documents))
    rig.claim("red/a", "red", [0, 1], "spray")
    rig.converge()
    assert table(rig, "DLB_GROUP") == {"RW_LB_SPRAY": {"ports": ["Ethernet12"]}}
    assert tuned.mode_of(rig.planner, "red/a") == "Packet"


@pytest.mark.parametrize("dialect", ["Packet", "QueuePair"])
def test_a_switch_without_the_dialect_refuses_it_and_serves_the_job(dialect):
    rig = running()
    before = table(rig, "SWITCH_HASH")
    rig.update_topology(speaking(dialect))
    rig.claim("red/a", "red", [0, 1], "spray")
    assert [stage for _, stage in rig.converge()].count("dialects") == 1
    assert "the dialects Set failed" in rig.planner.rollout_state.paused
    for twin in rig.twins.values():
        assert (twin.config.get("ARS_PROFILE"), twin.config["SWITCH_HASH"]) == (None, before)
    assert rig.reason("red/a") == "Isolated"
    assert tuned.mode_of(rig.planner, "red/a") == "Hash"
