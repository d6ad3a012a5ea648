"""`isolation.services` and a port's `bgp`, as the resources are read and checked."""

import pytest
import yaml

from railwright.api.errors import InvalidInput
from railwright.topology.services import service_warnings
from tests.cli.conftest import command
from tests.fabrics import clos, load, spec_of, topology_of, write
from tests.topology.test_inventory import inventory

NAS = {"name": "Ethernet40", "addresses": ["10.9.0.1/24"], "peer": {"external": "nas"}}


def with_services(text):
    return clos(2, rails=1, ipv6=True, isolation={"services": yaml.safe_load(f"[{text}]")})


def refusal(documents):
    with pytest.raises(InvalidInput) as refused:
        load(documents)
    return str(refused.value)


@pytest.mark.parametrize(
    ("services", "field", "said"),
    [
        ("{name: a, prefixes: [10.200.0.0/24]}", "[0].prefixes[0]", "overlaps the protected prefix 10.128.0.0/9"),
        ("{name: a, prefixes: [10.9.0.0/24, 0.0.0.0/0]}", "[0].prefixes[1]", "overlaps the protected"),
        ("{name: a, prefixes: ['fd00::/8']}", "[0].prefixes[0]", "protected prefix fd00::/32"),
        ("{name: a, prefixes: [10.9.0.1/24]}", "[0].prefixes[0]", "10.9.0.0/24"),
        ("{name: a, prefixes: []}", "[0].prefixes", "at least 1"),
        ("{name: a}", "[0].prefixes", "missing"),
        ("{name: a, prefixes: [10.9.0.0/24], tenant: [red]}", "[0].tenant", "tenants"),
        ("{name: a, prefixes: [10.9.0.0/24]}, {name: a, prefixes: [10.8.0.0/24]}", "[1].name", "twice"),
        ("{name: a, prefixes: [10.9.0.0/24]}, {name: b, prefixes: [10.9.0.8/32], tenants: [red]}", "[1].prefixes[0]", "of a, which has other tenants"),
        ("{name: a, prefixes: [10.9.0.0/24], tenants: []}, {name: b, prefixes: [10.9.0.8/32]}", "[1].prefixes[0]", "other tenants"),
    ],
)  # fmt: skip
def test_a_wrong_service_is_refused_by_its_field(services, field, said):
    message = refusal(with_services(services))
    assert f"spec.isolation.services{field}" in message
    assert said in message


def test_an_owner_reaches_its_tenants_services_and_everyones():
    topology = topology_of(
        with_services(
            "{name: all, prefixes: [10.9.0.0/24]}, {name: none, prefixes: [10.7.0.0/24], tenants: []},"
            "{name: a, prefixes: [10.8.0.0/24], tenants: [red, green]},"
            "{name: b, prefixes: [10.8.0.0/25], tenants: [green, red]}"
        )
    )
    own, shared = ["10.8.0.0/24"], ["10.9.0.0/24"]
    for owner, prefixes in {
        "red": own + shared,
        "green_a_0f": own + shared,
        "blue": shared,
    }.items():
        assert [*map(str, topology.services_of(owner).prefixes())] == prefixes


@pytest.mark.parametrize(
    ("prefix", "switch", "field"),
    [
        ("10.0.0.2/32", "spine-0", "spec.loopbacks[0]"),
        ("10.64.0.0/32", "leaf-0-0", "spec.ports[2].addresses[0]"),
        ("10.64.0.1/32", "spine-0", "spec.ports[0].addresses[0]"),
    ],
)
def test_a_service_may_not_hold_a_switchs_own_address(prefix, switch, field):
    (error,) = inventory(with_services(f"{{name: wide, prefixes: [{prefix}]}}")).errors
    assert (error.ref.name, error.field, error.reason) == (switch, field, "SwitchInService")
    assert f"{prefix} of service wide" in error.problem


@pytest.mark.parametrize(("index", "errors"), [(0, []), (2, ["NotAHost"]), (3, ["NotAHost"])])
def test_bgp_is_for_a_hosts_port(index, errors):
    documents = with_services("{name: nas, prefixes: [10.9.0.0/24]}")
    ports = spec_of(documents, "leaf-0-0")["ports"]
    ports.append(dict(NAS))
    ports[index]["bgp"] = True
    assert [error.reason for error in inventory(documents).errors] == errors


def test_an_external_port_among_the_hosts_is_told_how_to_become_a_service():
    documents = clos()
    spec_of(documents, "spine-0")["ports"].append(NAS | {"addresses": ["10.200.0.1/24"]})
    assert "once it is in isolation.services" in refusal(documents)


async def test_an_unknown_tenant_is_a_warning_and_stalls_nothing(tmp_path):
    documents = with_services("{name: nas, prefixes: [10.9.0.0/24], tenants: [red, bleu]}")
    assert not topology_of(documents).stalled
    result = await command(f"validate -f {write(tmp_path / 'f.yaml', documents)} -o json")
    assert [warning for warning in result["warnings"] if "service" in warning] == [
        "Fabric f: service nas names bleu, and there is no such Tenant; "
        "did you mean blue? If not, add or remove it"
    ]


@pytest.mark.parametrize(("isolation", "warned"), [({}, True), ({"services": []}, False)])
def test_external_ports_with_no_word_on_services_are_a_warning(isolation, warned):
    documents = clos(isolation=isolation)
    assert not [*service_warnings(topology_of(documents), [])]
    spec_of(documents, "spine-0")["ports"].append(NAS)
    warnings = "".join(service_warnings(topology_of(documents), []))
    assert ("may reach nothing behind spine-0 Ethernet40" in warnings) == warned
