"""No host logs in to a switch, and the management network still does."""

from copy import deepcopy

import pytest

from railwright.lab.packets.lab import Login
from tests.fabrics import rendered
from tests.lab.packets.fabrics import LEAF
from tests.lab.packets.guarded import (
    ADDRESSING,
    BLUE,
    UNOWNED,
    assert_only_guards_stop,
    configs_of,
    documents_of,
    guarded_lab,
    link_local,
    take_out,
)
from tests.lab.packets.probes import LOGIN_PORTS, login_ways

MANAGEMENT = {"SRC_IP": "198.51.100.0/24", "SRC_IPV6": "2001:db8:9::/48"}


def with_rules_of_the_site():
    """It accepts its management network, and Railwright adds only deny rules."""
    current = deepcopy(configs_of("ports"))
    for config in current.values():
        tables, rules = config["ACL_TABLE"], config["ACL_RULE"] = {}, {}
        for field, source in MANAGEMENT.items():
            for service, port in (("SSH", {}), ("EXTERNAL_CLIENT", {"L4_DST_PORT": "8080"})):
                name = f"SITE_{service}_{field}"
                tables[name] = {"type": "CTRLPLANE", "stage": "ingress", "services": [service]}
                accept = {"PRIORITY": "9000", "PACKET_ACTION": "ACCEPT", field: source}
                rules[f"{name}|MANAGEMENT"] = accept | port
    return rendered(documents_of("ports"), current)


@pytest.mark.parametrize("drops_reach_cpu", [False, True])
@pytest.mark.parametrize("addressing", ADDRESSING)
def test_no_address_of_a_switch_takes_a_login(lab_for, addressing, drops_reach_cpu):
    lab = guarded_lab(lab_for, addressing, drops_reach_cpu=drops_reach_cpu)
    assert_only_guards_stop(login_ways(lab), lab.connect_all, lab.twins.values())


def test_the_sites_own_rules_would_let_a_neighbour_reach_gnmi(lab_for):
    lab = guarded_lab(lab_for, "ports", with_rules_of_the_site(), drops_reach_cpu=True)
    assert not any(lab.connect_all(way.attempt for way in login_ways(lab).values()))
    take_out(lab.twins[LEAF], ["logins"])
    for sender in (BLUE, UNOWNED):
        logins = [Login(sender, link_local(lab, LEAF), 8080, ttl) for ttl in (64, 1)]
        assert lab.connect_all(logins) == [False, True]


@pytest.mark.parametrize("site_has_rules", [False, True])
def test_the_management_network_still_gets_in(lab_for, site_has_rules):
    lab = guarded_lab(lab_for, "ports", with_rules_of_the_site() if site_has_rules else None)
    station = lab.network.nics["storage"].namespace
    for name, switch in lab.network.switches.items():
        cable = f"link add name station up type veth peer name eth0 netns {switch.namespace}"
        lab.kernel.ip(station, [cable])
        try:
            logins = []
            for network, length in (("198.51.100.", 24), ("2001:db8:9::", 64)):
                lab.kernel.ip(station, [f"address add {network}1/{length} dev station"])
                address = f"address add {network}2/{length} dev eth0"
                lab.kernel.ip(switch.namespace, ["link set dev eth0 up", address])
                for port in LOGIN_PORTS.values():
                    logins.append(Login("storage", f"{network}2", port, source=f"{network}1"))
            lab.network.converge(after_timers=False)
            assert lab.connect_all(logins) == [True] * 4, name
        finally:
            lab.kernel.ip(station, ["link del station"])
